require_relative "../../support/table"

Pair = Struct.new(:left, :right)
Flipped = Struct.new(:right, :left)
Wide = Struct.new(*Array.new(90) { :"field#{it}" }, :left, :right) { def inspect = "wide #{left} #{right}" }
Named = Struct.new(:left, :right, keyword_init: true)
Fixed = Data.define(:left, :right)

STRUCTS = operands("struct", "Pair.new(1, 2); Pair.new(3, 4)", <<~VALUES)
  Pair.new; Pair.new(1, 2).freeze; Flipped.new(1, 2); Wide.new(*0..91); Named.new(left: 1); Fixed.new(1, 2)
  Pair.new(1, 2).tap { it.instance_variable_set(:@extra, 3) }; Pair.new(1, 2).tap { def it.left = :singleton }; nil
VALUES

Table.check <<~RUBY, STRUCTS
  a.left ;; a.right ;; a.left = 2.5 ;; a.right += 1 ;; a.send(:left=, 3) ;; a.left(1) ;; a[0] ;; a[:right] ;; a[-1] = 0
  a == Pair.new(1, 2) ;; a.dup ;; a.to_h[:left] ;; x = a.left; a.left = 9; [x, a.left] ;; (a in { left: 1, right: })
RUBY
Table.check <<~RUBY, OBJECTS
  Pair.new(a) ;; Pair.new(a, a).right ;; Pair.new(a, a, a) ;; Pair.new(left: a) ;; Named.new(right: a) ;; Named.new(a)
  Fixed.new(a, 1).left ;; Fixed.new(left: a, right: 1) ;; Fixed.new(a) ;; Fixed.new(1, 2).with(right: a)
RUBY

Pair = Struct.new(:x, :y)
Point = Data.define(:x, :y)
Scaled = Data.define(:x, :y) { def initialize(x:, y:) = super(x: x * 2, y:) }
RECORDS = operands("record", "Point.new(1, 2)", "Pair.new(1, 2); Scaled.new(1, 2); Data.define(:y, :x).new(1, 2); Data.define(:x).new(1)")
Table.check <<~RUBY, RECORDS
  r = a.with(y: 5); [r, r.frozen?] ;; a.with.equal?(a) ;; a.with(z: 1) ;; a.with(1) ;; a.with("x" => 1) ;; a.deconstruct
  (a in { x: 1, y: }) && y ;; a.deconstruct_keys([:y, :z, :x]) ;; a.deconstruct_keys([:x, :x, :x]) ;; a.deconstruct_keys(nil)
RUBY
Table.check <<~RUBY, operands("pair", "Pair.new(1, 2)", "Struct.new(:y).new(1); Pair.new(1, 2).freeze")
  a[0] ;; a[-1] ;; a[2] ;; a[:y] ;; a["y"] ;; a[:z] ;; a.to_a ;; (a in [1, y]) && y ;; a.deconstruct_keys([0, :y])
RUBY
