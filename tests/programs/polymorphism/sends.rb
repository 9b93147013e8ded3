require_relative "../../support/steady"

class Shape
  def family = :shape
  def scaled(factor) = area * factor
end

KINDS = (1..5).map do |sides|
  Class.new(Shape) do
    class_eval "def area = #{sides}; def each_side = #{sides}.times { yield it }; def pick(a, b = #{sides}) = a + b"
  end
end
FIVE = KINDS.map(&:new)
TWO = FIVE.first(2)
CORE = [1, 2.5, :name, "text", nil].freeze

Member = Struct.new(:value)
Reader = Class.new { attr_reader :value }
Defined = Class.new { define_method(:value) { :defined } }
Missing = Class.new { def method_missing(name) = name }
Aliased = Class.new(Array) { alias value size }
METHOD_TYPES = [Member.new(1), Reader.new, Defined.new, Missing.new, Aliased.new(2)].freeze

steady("two classes") { TWO.map { it.area } }
steady("five classes") { FIVE.map { it.pick(10) } }
steady("one target") { FIVE.map { it.family } }
steady("polymorphic self") { FIVE.map { it.scaled(2) } }
steady("with a block") { FIVE.map { |shape| sum = 0; shape.each_side { sum += it }; sum } }
steady("core classes") { CORE.map { it.to_s } }
steady("booleans and nil") { [true, false, nil].map { it & true } }
steady("numbers") { [1, 2.5, 2**64, 1e300].map { it * 2 + 1 } }
steady("containers") { [[7], { 0 => 8 }, "9"].map { [it[0], it.size, it.empty?] } }
steady("method types") { METHOD_TYPES.map { it.value } }

# Classes that share a method, but not its visibility.
class Open; def code = 1; end
class Closed < Open; private :code; end
class Guarded < Open; protected :code; end
def code_of(object) = object.code
hot("visibilities") { [Open, Closed, Guarded].map { |kind| outcome { code_of(kind.new) } } }
