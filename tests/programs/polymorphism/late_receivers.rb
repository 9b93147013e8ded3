# A send whose generic arm gets hot is compiled again for its new receivers.
require_relative "../../support/steady"

SHAPES = Array.new(4) { |sides| Class.new { define_method(:sides) { sides } }.new }
def sides(shape) = shape.sides

hot("two classes") { sides(SHAPES[0]) + sides(SHAPES[1]) }
steady("four classes", cached_send_count: 0) { SHAPES.sum { sides(it) } }

class Wrapper
  def initialize(inner) = @inner = inner
  def fetch(...) = @inner.fetch(...)
end

wrapper = Wrapper.new({ a: 1 })
steady("forwarded to a variable") { wrapper.fetch(:a) + wrapper.fetch(:b, 2) }

# A loop that never ends moves to the new code too.
def spin(rounds)
  total = round = 0
  while (round += 1) <= rounds
    total += SHAPES[round < 1000 ? round & 1 : round & 3].sides
  end
  total
end

before = Steady::CHECKED && Gantry.stats[:cached_send_count]
p spin(40_000)
abort "the loop stayed in its old code" if before && Gantry.stats[:cached_send_count] - before > 5000
