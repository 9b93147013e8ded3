# Enumerable over each kind of source, sums of mixed numbers, Comparable, and the backtraces of them all.
require_relative "../../support/table"

CONSUMERS = <<~RUBY.split(/\s*(?:\n|;;)\s*/)
  map { [it] } ;; select { it > 1 } ;; reject { it > 1 } ;; filter_map { it if it > 1 } ;; flat_map { [it, [it]] } ;; flat_map { it }
  partition { it > 1 } ;; group_by { it % 2 } ;; min_by { -it } ;; max_by { it * 0.5 } ;; min_by { [it] } ;; any? { it > 2 }
  all? { it > 0 } ;; none? { it > 2 } ;; count { it > 1 } ;; find { it > 1 } ;; sum { it * 0.1 } ;; sum(5) { it } ;; inject { _1 - _2 }
  inject(1) { _1 + _2 } ;; each_with_object([]) { _2 << _1 } ;; each_with_index { break _2 if _1 == 2 }.then { it if it in Integer }
  map { caller(0, 6) } ;; sum { it == 2 ? "text" : it } ;; max_by { it == 2 ? nil : it }
RUBY
LISTS = operands("list", "[3, 1, 2]; [2, 5]", "[]; [2]; [1.5, 2, 2**64]; [1, nil]; SubArray[3, 1]")
COUNTS = operands("count", "3; 4", "0; 1; -2; -(2**62)")
Table.check CONSUMERS.flat_map { ["a.#{it}", "a.each.#{it}"] }.join("\n"), LISTS
Table.check CONSUMERS.flat_map { ["a.times.#{it}", "(1..a).#{it}"] }.join("\n"), COUNTS
Table.check <<~RUBY, LISTS
  a.each_with_index.map { |x, i| [x, i, caller(0, 6)] } ;; a.each_with_index.map { |pair| pair } ;; a.map! { a.pop; 0 }
  a.map.with_index(1) { |x, i| [x, i, caller(0, 4)] } ;; r = []; [a.each.with_index { |x, i| r << x << i }, r]
RUBY
Table.check "r = []; [(1..a).step(2) { r << it }, r] ;; r = []; (0...a).reverse_each { r << it }; r ;; a.divmod(-3) ;; a.clamp(1, 3)", COUNTS
Table.check "r = []; [a.each_char { r << it; a.clear }, r] ;; r = []; a.each_byte { r << it; a.chop! }; r", STRINGS

TERMS = operands("terms", "[1, 2]; [0.1, 0.2, 0.3]", <<~VALUES)
  [2**62 - 1, 2**62 - 1, 1]; [1, 1/2r, 1/2r]; [1/3r, 0.1, 2**70, 1/7r]; [1e100, 1.0, -1e100]; [1.0, Float::INFINITY, 1]
  [Float::INFINITY, -Float::INFINITY]; [Float::NAN, 1]; [0.1, Complex(1, 1), 0.2]; [1, Coercing.new(1e16), 1, 1, 0.1, 0.2]; [-0.0]
VALUES
Table.check "a.sum { it } ;; a.each.sum { it } ;; a.sum(1) { it }", TERMS

Ranked = Struct.new(:rank) do
  include Comparable
  def <=>(other) = rank == :trace ? raise(caller(0, 3).inspect) : rank
end
RANKS = operands("ranked", "Ranked.new(1); Ranked.new(-5)", "Ranked.new(0); Ranked.new(nil); Ranked.new(-0.5); Ranked.new(2**64); Ranked.new(:trace)")
Table.check "a < 1 ;; a <= 1 ;; a > 1 ;; a >= 1 ;; a.between?(1, 2)", RANKS
Table.check "a.between?(3, 7) ;; a.clamp(4, 7) ;; 5.clamp(a, 6)", FIXNUMS
Table.check "Math.hypot(a, b) ;; Math.atan2(a, b)", FLOATS, FLOATS

Plain = Struct.new(:x, :y)
Named = Struct.new(:x, :y, :z, keyword_init: true)
Value = Data.define(:x, :y)
Table.check <<~RUBY, OBJECTS
  Plain.new(a) ;; Plain.new(y: a) ;; s = Plain.new(a, 1); s.y = s; s.x += 1; s ;; Named.new(z: a) ;; Named.new(a) ;; Named.new(w: a)
  v = Value.new(a, 1); [v.x + 1, v, v.frozen?] ;; Value.new(y: 1, x: a) ;; Value.new(a) ;; Value.new(x: a, z: 1)
  s = Plain.new(a); s.instance_variable_set(:@extra, [a]); [s, s.instance_variable_get(:@extra)]
RUBY

def counted = 4.times.map { it }
hot("times") { counted }
Integer.prepend(Module.new { def succ = self + 2 })
hot("times with another succ") { counted }
