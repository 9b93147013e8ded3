# Iterators whose block is an argument: a Symbol, a Proc or the method's own block.
require_relative "../../support/steady"
require_relative "../../support/table"

class Item
  attr_reader :size

  def initialize(size) = @size = size
  def inspect = "item #{@size}"
  def even? = @size.even?
  def trace = caller(0, 4)
  def +(other) = Item.new(@size + other.size)
  def method_missing(name) = name == :abs ? @size : super
  protected def guarded = 1
  private def hidden = 2
end

ITEMS = operands("items", "[Item.new(1), Item.new(2)]; [Item.new(4)]", '[]; [3, Item.new(2)]; ["ab", [1]]; [nil]')
NUMBERS = operands("numbers", "[3, 1, 2]; [2, 5]", "[]; [2]; [1.5, 2]; [2**62 - 1, 2]; [1, nil]; [1, 0]; SubArray[3, 1]")
CONSUMERS = %w[each map map! select reject filter_map flat_map partition group_by min_by max_by any? all? none? count find index sum reverse_each]
[ITEMS, NUMBERS].each do |lists|
  Table.check CONSUMERS.product(%w[size even? abs]).map { |consumer, name| "a.#{consumer}(&:#{name})" }.join("\n"), lists
  Table.check <<~RUBY, lists
    a.map(&:trace) ;; a.map(&:guarded) ;; a.map(&:hidden) ;; a.map(&:absent) ;; a.map(&:+) ;; a.each_with_index(&:+)
    a.inject(:+) ;; a.inject(&:+) ;; a.reduce(1, :*) ;; a.inject(0.5, :-) ;; a.inject(:/) ;; a.inject(7, &:^) ;; a.inject(:absent)
    a.map(&:succ) rescue $!.backtrace.first(4) ;; a.inject(:/) rescue $!.backtrace.first(4)
  RUBY
end
Table.check "(1..a).map(&:to_s) ;; (1..a).inject(:*) ;; (1...a).select(&:odd?)", operands("count", "3; 4", "0; 30; 2.5")

BLOCKS = {
  plain: proc { |x| x }, pair: proc { |x, y| [x, y] }, lambda: ->(x) { [x] }, binary: ->(x, y) { x + y }, trace: proc { caller(0, 4) },
  jumping: proc { |x| x == 1 ? break : x }
}.freeze
OTHERS = "nil; :to_s; :to_s.to_proc; 1.method(:+); 1.method(:+).to_proc; proc { 0 }"
BLOCKS.each_key do |name|
  blocks = operands(name, "BLOCKS[:#{name}]", OTHERS)
  calls = CONSUMERS + %w[inject each_with_index]
  Table.check calls.map { "a.#{it}(&b)" }.join("\n"), operands("list", "[3, 2]", "[1]; [[1, 2]]"), blocks
  Table.check "(1..a).map(&b) ;; (1..a).sum(&b) ;; (1..a).each(&b)", operands("count", "2", "0"), blocks
end

def each_of(list, &) = list.each(&)
double = ->(x) { x * 2 }
steady("procs", cfunc_send_count: 0) { [1, 2].map(&double).sum(&double) }
hot("own blocks") { total = 0; each_of([1, 2]) { total += it }; [total, each_of([3, 4]) { break it }, each_of([]).size] }

require "stringio"
hot("last line") { [StringIO.new("a\n")].each(&:gets) && $_ }
hot("last match") { [/b/, "abc"].inject(:match) && $~[0] }
Object.class_eval { protected def shared_secret = 3 }
hot("protected in both") { [1, 2].map(&:shared_secret) }

items = [Item.new(1), Item.new(2), Item.new(3)]
steady("readers", cfunc_send_count: 0) { items.sum(&:size) + items.count(&:even?) + [1, 2, 3].inject(:*) }
Item.prepend(Module.new { def size = 10 })
hot("redefined") { items.sum(&:size) }
