require_relative "../../support/call_matrix"

CallMatrix.check { |parameters, body, arguments| <<~RUBY }
  include Module.new { def callee(#{parameters}) = #{body} }
  def callee(...) = super
  def run = callee(#{arguments})
RUBY
