require_relative "../../support/table"

SETS = operands("set", "Set[1, 2]; Set[3, :a]", <<~VALUES)
  Set[]; Set[1, "a", nil].freeze; Set.new(0..11); Set[1, "a"].compare_by_identity; [1, 2]
  Set[1].tap { def it.include?(_) = :singleton }
VALUES

Table.check "a.size ;; a.empty? ;; a.to_a ;; a.map { it } ;; a.each { a << :added if Set === a } ;; a.include?(:a)", SETS
Table.check "a.include?(b) ;; a.member?(b) ;; a === b ;; a << b ;; a.add(b) ;; a.add?(b) ;; a.delete(b)", SETS, OBJECTS
