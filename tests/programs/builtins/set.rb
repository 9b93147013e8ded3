require_relative "../../support/table"

SETS = operands("set", "Set[1, 2]; Set[3, :a]", <<~VALUES)
  Set[]; Set[1, "a", nil].freeze; Set.new(0..11); Set[1, "a"].compare_by_identity; [1, 2]
  Set[1].tap { def it.include?(_) = :singleton }
VALUES

Table.check "a.size ;; a.empty? ;; a.to_a ;; a.map { it } ;; a.each { a << :added if Set === a } ;; a.include?(:a)", SETS
Table.check "a.include?(b) ;; a.member?(b) ;; a === b ;; a << b ;; a.add(b) ;; a.add?(b) ;; a.delete(b)", SETS, OBJECTS

Table.check <<~RUBY, operands("members", "Set[1]; Set[]", "Set[1].freeze; (1..16).to_set; (1..300).to_set.delete(1); Set[1].compare_by_identity"), OBJECTS
  a.add?(b).nil? ;; (a << b).to_a.last.frozen? ;; a.each { a << b }
RUBY

# Each size of bin, with deleted ones between.
numbers = Set.new
70_000.times { |n| numbers << n; numbers.delete(n - 3) if n % 4 == 3 }
p numbers.size, 70_000.times.count { numbers.member?(it) }, numbers == numbers.to_a.to_set
