# Recursion that fits in the interpreter's stack also fits when compiled, and can be left from its deepest point.
require_relative "../../support/chain"

class Descent
  attr_accessor :bottom

  def initialize = @bottom = proc { 0 }
  def down(n) = n == 0 ? @bottom.call : down(n - 1) + step
  def even(n) = n == 0 ? 0.5 : odd(n - 1) + 1.0
  def odd(n) = n == 0 ? 0.25 : even(n - 1) * 1.0
  def step = 1
end

def descend(depth)
  descent = Descent.new
  results = [descent.down(depth), descent.even(depth)]
  bottoms = [
    proc { 2**62 - 10 },
    proc { 0.5 },
    proc { caller_locations.count { it.base_label == "down" } },
    proc { GC.start || 0 },
    proc { Chain.new.run(3).first },
    proc { raise IOError },
    proc { throw :out, :thrown },
    proc { def descent.step = 2; 0 }
  ]
  results + bottoms.map do |bottom|
    descent.bottom = bottom
    catch(:out) { descent.down(depth) }
  rescue IOError => error
    error.backtrace.size - caller.size
  end
end

Chain.warm
50.times { Descent.new.then { [it.down(10), it.even(10)] } }
p descend(9000)
p Thread.new { descend(9000) }.value
# The interpreter gets only to about 1,360 in a fiber.
p Fiber.new { descend(1300) }.resume
