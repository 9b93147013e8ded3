# Enumerable over a Hash, and the iterators that Hash has itself.
require_relative "../../support/steady"
require_relative "../../support/table"

TABLES = operands("table", "{a: 1, b: 2}; {c: 3, d: 1, e: 2}", <<~VALUES)
  {}; {a: 1}.freeze; {a: 1, b: 2, c: 3}.tap { it.delete(:a) }; (1..20).to_h { [it, it] }.tap { it.delete(1) && it.delete(7) }
  {[1, 2] => [3], 1.5 => nil}; {"k" => 2}.compare_by_identity; Hash.new(5).update(a: 2); Hash.new { 6 }.update(a: 2); SubHash[a: 2]
VALUES
CONSUMERS = %w[
  map flat_map filter_map select reject find_all partition group_by min_by max_by any? all? none? count find sum transform_values each
]
BLOCKS = ["|k, v| v > 1", "|k, v| v", "|pair| pair", "|*all| all", "|k, | k", "|k, v, w| w", "|(k, v)| v", "caller(0, 5)"]
Table.check CONSUMERS.product(BLOCKS).map { |consumer, block| "a.#{consumer} { #{block} }" }.join("\n"), TABLES

# Afterwards the Hash must take new keys again.
ACTIONS = ["break k", "return k", "raise 'stop'", "a[:new] = 1", "a.delete(k)", "a.delete(:b)", "a.clear", "a[k] = 9"]
changes = %w[map any? select transform_values each].product(ACTIONS).map do |consumer, action|
  "begin; a.#{consumer} { |k, v| #{action}; nil }; rescue => e; e.message; ensure; a[:after] = 1 unless a.frozen?; end"
end
Table.check changes.join("\n"), TABLES
Table.check <<~RUBY, TABLES
  a.inject(0) { |sum, (_, v)| sum + v } ;; a.inject { |x, y| x + y } ;; a.each_with_object([]) { |(k, v), r| r << v << k }
  r = []; a.each_with_index { |(k, v), i| r << [k, v, i] }; r ;; a.each { a.any? { return 1 } }
  r = a.select { true }; [r[:none], r.class, r.compare_by_identity?, r.frozen?] ;; r = a.transform_values { [it] }; [r[:none], r.class]
RUBY

prices = { tea: 2, cake: 5, jam: 3 }
def first_above(table, limit) = table.each { |name, price| return name if price > limit }
steady("walks", cfunc_send_count: 0, unwind_entry_count: 0) do
  [prices.sum { |_, price| price }, prices.select { |_, price| price > 2 }, first_above(prices, 2), prices.find { break 1 }]
end
