require_relative "../../support/call_matrix"

CallMatrix.check { |parameters, body, arguments| <<~RUBY }
  def initialize = @callee = ->(#{parameters}) { #{body} }
  def run = @callee.call(#{arguments})
RUBY
