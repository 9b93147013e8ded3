require_relative "../../support/steady"

Point = Struct.new(:x, :y)
Circle = Data.define(:radius)

def by_literal(value)
  case value
  when 1, 2 then :small
  when :name then :symbol
  when "text" then :string
  when nil then :nothing
  else :other
  end
end

def by_test(value)
  case value
  when 1..5 then :range
  when Integer then :integer
  when /x(.)/ then $1
  when ->(other) { other == :magic } then :lambda
  end
end

def by_array(value)
  case value
  in [] then :empty
  in [Integer => only] if only > 0 then only
  in [:add, a, b] then a + b
  in [*, :needle, after, *] then after
  in [first, *rest] then [first, rest]
  end
end

def by_keys(value, expected)
  case value
  in Point(x: 0, y:) then y
  in Circle(radius: 1 | 2 => radius) then radius
  in { kind: ^expected, **rest } then rest
  in { kind: Symbol, **nil } then :bare
  end
end

ARRAYS = [[], [1], [:add, 1, 2], [0, :needle, 9, 0], [-1, 2]].freeze
KEYED = [Point.new(0, 4), Circle.new(2), { kind: :a, more: 1 }, { kind: :b }].freeze

steady("literals") { [2, :name, "text", nil, 9].map { by_literal(it) } }
steady("tests") { [3, 9, "xy", :magic].map { by_test(it) } }
steady("array patterns") { ARRAYS.map { by_array(it) } }
steady("hash patterns") { KEYED.map { by_keys(it, :a) } }

hot("floats equal to integers") { [1.0, 1.5, Float::NAN, 2**64].map { by_literal(it) } }
hot("no pattern") { by_array(5) }
hot("no key") { { a: 1 } => { b: Integer } }
quietly { Symbol.define_method(:===) { |other| other == 9 } }
hot("=== redefined") { [:name, 9].map { by_literal(it) } }
