require_relative "../../support/bench"

class Vector
  attr_reader :x, :y, :z

  def initialize(x, y, z)
    @x = x
    @y = y
    @z = z
  end

  def +(other) = Vector.new(x + other.x, y + other.y, z + other.z)
  def -(other) = Vector.new(x - other.x, y - other.y, z - other.z)
  def *(factor) = Vector.new(x * factor, y * factor, z * factor)
  def dot(other) = x * other.x + y * other.y + z * other.z
  def unit = self * (1.0 / Math.sqrt(dot(self)))
end

Sphere = Struct.new(:centre, :radius, :shine) do
  def normal(point) = (point - centre).unit

  def distance(origin, direction)
    offset = centre - origin
    along = offset.dot(direction)
    gap = radius * radius - offset.dot(offset) + along * along
    along - Math.sqrt(gap) if gap > 0
  end
end

Floor = Struct.new(:height, :shine) do
  def normal(_) = Vector.new(0.0, 1.0, 0.0)
  def distance(origin, direction) = ((height - origin.y) / direction.y if direction.y < 0)
end

SCENE = [Floor.new(-1.0, 0.2), *(-1..1).map { Sphere.new(Vector.new(it * 1.6, 0.0, 4.0 + it), 0.9, 0.5) }].freeze
LIGHT = Vector.new(1.0, 2.0, -1.0).unit

def nearest(origin, direction)
  best, limit = nil, Float::INFINITY
  SCENE.each do |shape|
    distance = shape.distance(origin, direction)
    best, limit = shape, distance if distance && distance > 1e-6 && distance < limit
  end
  [best, limit]
end

def trace(origin, direction, depth)
  shape, distance = nearest(origin, direction)
  return 0.1 unless shape

  point = origin + direction * distance
  normal = shape.normal(point)
  light = nearest(point, LIGHT).first ? 0.0 : [normal.dot(LIGHT), 0.0].max
  return light if depth == 0

  light + shape.shine * trace(point, direction - normal * (2 * direction.dot(normal)), depth - 1)
end

bench do
  eye = Vector.new(0.0, 0.0, 0.0)
  (0...24).sum { |row| (0...24).sum { trace(eye, Vector.new(it / 12.0 - 1, 1 - row / 12.0, 1.5).unit, 2) } }
end
