require_relative "../../support/call_matrix"

CallMatrix.check { |parameters, body, arguments| <<~RUBY }
  def callee(#{parameters}) = #{body}
  def run = callee(#{arguments})
RUBY
