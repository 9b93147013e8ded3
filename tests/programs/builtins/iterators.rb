require_relative "../../support/table"

Table.check <<~RUBY, ARRAYS
  r = []; [a.each { r << it }, r] ;; r = []; [a.each_with_index { |x, i| r << [x, i] }, r] ;; r = []; a.each_index { r << it }; r
  r = []; a.reverse_each { r << it }; r ;; a.map { it + 1 } ;; a.map(&:to_s) ;; a.map! { it.to_s } ;; a.flat_map { [it, it] }
  a.select { it > 1 } ;; a.reject { it > 1 } ;; a.filter_map { it * 2 if it != 1 } ;; a.find { it == 1 } ;; a.index { it == 1 }
  a.any? { it == 1 } ;; a.all? { it } ;; a.none? { it == 2 } ;; a.count { it } ;; a.sum { it } ;; a.sum(0.0) { it * 0.1 }
  a.inject { |x, y| x + y } ;; a.inject(1) { |x, y| x * y } ;; a.inject(:+) ;; a.each_with_object([]) { |x, r| r << x }
  a.min_by { -it } ;; a.sort_by { -it } ;; a.each.size ;; a.map.with_index { |x, i| [x, i] } ;; a.each_slice(2).to_a
RUBY

BOUNDS = operands("bound", "3; 5; 4", "0; 1; -2; 2.5; nil; Coercing.new(2)")
Table.check "r = []; [a.times { r << it }, r] ;; a.times.map { it }", BOUNDS
Table.check <<~RUBY, BOUNDS, BOUNDS
  r = []; [a.upto(b) { r << it }, r] ;; r = []; [a.downto(b) { r << it }, r] ;; r = []; [1.step(a, 2) { r << it }, r] if a
  r = []; a.step(-3, b) { r << it; break if r.size > 9 }; r ;; r = []; (a..b).each { r << it; break if r.size > 9 }; r
  r = []; for i in a...b do r << i; break if r.size > 9 end; r
RUBY

LIMITS = operands("limit", "10; 20", "2**62 - 1; 2**62 - 2; 2**62; -(2**62); -(2**62) + 1")
Table.check <<~RUBY, LIMITS
  r = []; (a - 1).upto(a + 1) { r << it }; r ;; r = []; (a - 1).upto(a) { r << it }; r
  r = []; (a + 1).downto(a) { r << it }; r ;; r = []; (a - 2..a).each { r << it }; r ;; (a - 2...a).map { it + 2 }
  r = []; (a - 3).step(a, 2) { r << it }; r ;; r = []; (a - 1..).each { r << it; break if r.size == 4 }; r
RUBY
