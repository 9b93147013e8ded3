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
