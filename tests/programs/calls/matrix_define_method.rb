require_relative "../../support/call_matrix"

CallMatrix.check { |parameters, body, arguments| <<~RUBY }
  define_method(:callee) { |#{parameters}| #{body} }
  def run = callee(#{arguments})
RUBY
