require_relative "../../support/outcome"

class Greeter
  def greet = :plain
end

def unrefined = [Greeter.new.greet, 6 / 4]
hot("before") { unrefined }

module Fancy
  refine(Greeter) { def greet = [:fancy, super] }
  refine(Integer) { def /(other) = fdiv(other) }
end

hot("outside") { unrefined }

using Fancy

def refined = [Greeter.new.greet, 6 / 4, [Greeter.new].map(&:greet), Greeter.new.send(:greet)]
hot("inside") { [refined, unrefined] }
