require_relative "../../support/steady"

Point = Struct.new(:x, :y)
Size = Data.define(:width, :height)

class Label
  def initialize(text, suffix: "") = @text = text + suffix
  def to_s = @text
end

class Pooled
  def self.new(*) = :pooled
end

POINT = Point.new(1, 2)
SIZE = Size.new(3, 4)
LABEL = Label.new("label")

steady("Struct accessors") { POINT.x = POINT.y + 1; [POINT.x, SIZE.width * SIZE.height] }
steady("interpolation") { "#{1} #{2.5} #{:symbol} #{nil} #{"text"} #{true} #{Point} #{LABEL}" }
steady("polymorphic interpolation") { [1, :a, "b", LABEL].map { "<#{it}>" } }
steady("variadic C methods") { [[1, 2, 3].values_at(0, 2), "a-b".split("-", 2), format("%d %s", 1, :a), 2.5.round] }
steady("C methods with keywords") { [2.5.round(half: :even), "a\nb".lines(chomp: true)] }
steady("C methods with blocks") { [{ a: 1 }.transform_values { it + 1 }, "ab".gsub(/a/) { it.upcase }] }
steady("new") { [Label.new("a", suffix: "b").to_s, Pooled.new(1), Point.new(5, 6), String.new("s")] }
