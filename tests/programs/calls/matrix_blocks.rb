require_relative "../../support/call_matrix"

CallMatrix.check(CallMatrix::ARGUMENTS) { |parameters, body, arguments| <<~RUBY }
  def give = yield(#{arguments})
  def run = give { |#{parameters}| #{body} }
RUBY
