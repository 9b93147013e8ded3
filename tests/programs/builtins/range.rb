require_relative "../../support/table"

RANGES = operands("range", "1..7; 2..4", <<~VALUES)
  1...7; 7..1; 1...1; -3..-1; 1.0..7.5; "a".."c"; (2**62 - 2)..(2**62); Class.new(Range).new(1, 2)
VALUES
OPEN_RANGES = operands("range", "1..7; 2..4", "1...7; (1..); (..7); nil..nil; 1.0..Float::INFINITY; 0..2**64")

Table.check <<~RUBY, RANGES
  a.size ;; a.min ;; a.max ;; a.sum ;; a.to_a ;; [*a] ;; a.map { it } ;; a.select { it != 2 } ;; a.inject { |x, y| x + y }
  r = []; a.step(2) { r << it }; r ;; r = []; a.reverse_each { r << it }; r ;; [0, 1, 2, 3][a] ;; "abcd"[a] ;; a == (1..7)
RUBY
Table.check "a.begin ;; a.end ;; a.first ;; a.last ;; a.exclude_end? ;; a.frozen?", OPEN_RANGES
Table.check "a === b ;; a.cover?(b) ;; a.include?(b)", OPEN_RANGES, FIXNUMS
Table.check "a..b ;; a...b ;; (a..b).cover?(1) ;; (a..b).frozen?", FIXNUMS, FIXNUMS
Table.check "case a when 0...7 then :low when 7..2**31 then :high when ..-1 then :negative end", FIXNUMS
