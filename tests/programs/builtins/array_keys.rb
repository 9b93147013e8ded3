# Arrays as keys, and their equality.
require_relative "../../support/steady"
require_relative "../../support/table"

KEYS = operands("key", "[1, 2]; [2, :b]", <<~VALUES)
  []; [1]; [1, 2.0]; [1, 2**64]; [nil, true]; [1, "a"]; [1, [2]]; SubArray[1, 2]; Impostor.new([1, 2]); [Impostor.new(1), 2]; 1
VALUES
GRIDS = operands("grid", "{[1, 2] => 1}; {[2, :b] => 2, 3 => 4}", <<~VALUES)
  {}; (0..7).to_h { [[1, it], it] }; (0..40).to_h { [[1, it], it] }; {[1, 2] => 1}.compare_by_identity; {SubArray[1, 2] => 3}
  {Impostor.new([1, 2]) => 3}; {[] => 1, [nil, true] => 2}.freeze; Hash.new { |_, key| key }; (5..40).to_h { [[1, it], it] }.tap { it.keys[0][1] = 2 }
VALUES
Table.check "a[b] ;; a.key?(b) ;; a.fetch(b, 0) ;; a[b] = 5; a.rehash[b.dup] ;; a[b] = 5; a.to_a.to_h == a ;; a.delete(b) ;; a.keys.to_set.include?(b)", GRIDS, KEYS
Table.check "s = a.keys.to_set; [s.add?(b), s.add?(b.dup), (s << b).size, s.include?(b), s.to_a.last]", GRIDS, KEYS
Table.check "a == b ;; a != b ;; a <=> b", KEYS, KEYS

grid = (0..5).to_a.product((0..5).to_a).to_h { [it, it.sum] }
steady("cells", cfunc_send_count: 0) { grid[[1, 2]] + grid.fetch([9, 9], 0) + ([1, 2] == [1, 3] ? 1 : 0) }
cell = -> { grid[[1, 2]] }
hot("before", &cell)
Array.prepend(Module.new { def eql?(_) = false })
hot("never equal", &cell)
