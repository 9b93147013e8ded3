require_relative "../../support/table"

COMPARISONS = "a < b ;; a <= b ;; a > b ;; a >= b ;; a == b ;; a != b ;; a <=> b ;; a === b ;; a.eql?(b)"

Table.check COMPARISONS, FIXNUMS, FIXNUMS
Table.check COMPARISONS, FIXNUMS, FLOATS
Table.check "[a, b].max ;; [a, b].min ;; a.between?(0, b) ;; a.clamp(0, b) ;; a.anybits?(b)", FIXNUMS, FIXNUMS
Table.check "a == b ;; a != b ;; a === b ;; a.equal?(b)", FIXNUMS, OBJECTS
