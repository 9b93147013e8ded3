require_relative "../../support/call_matrix"

CallMatrix.check { |parameters, body, arguments| <<~RUBY }
  def initialize = @callee = proc { |#{parameters}| #{body} }
  def run = @callee.call(#{arguments})
RUBY
