require_relative "../../support/bench"

class Base
  attr_reader :level

  def initialize = @level = 1
  def cost(n, rate = 1) = n * rate
end

class Middle < Base
  def cost(n, rate = 2) = super + 1
  def level = super + 1
end

class Top < Middle
  def cost(n) = super(n + 1) + level
end

OBJECT = Top.new

bench_sum "OBJECT.cost(i)"
