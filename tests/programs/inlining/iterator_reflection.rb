# Iterators that became loops still look like, and can be replaced like, the methods they are.
require_relative "../../support/steady"

LIST = [1, 2, 3].freeze
ITERATORS = [[Array, :each], [Array, :map], [Integer, :upto], [Integer, :times], [Range, :each]].freeze

def totals
  total = 0
  LIST.each { total += it }
  1.upto(3) { total += it }
  3.times { total += it }
  (1..3).each { total += it }
  [total, LIST.map { it * 2 }]
end

def reflect = ITERATORS.map { |owner, name| owner.instance_method(name).then { [it.owner, it.arity, it.source_location] } }

steady("loops") { totals }
p reflect
hot("without a block") { [LIST.each, LIST.map, 1.upto(3), 3.times, (1..3).each].map { [it, it.size] } }

ITERATORS.each do |owner, name|
  100.times { totals }
  owner.alias_method(:saved, name)
  quietly { owner.define_method(name) { |*, &block| block.call(100) } }
  replaced = totals
  quietly { owner.alias_method(name, :saved) }
  owner.remove_method(:saved)
  p [owner, name, replaced, totals]
end

class Backwards < Array
  def each(&) = reverse_each(&)
end

def fold(list) = [list.inject { |a, b| a - b }, list.each_with_index { |x, i| break x if i == 0 }]

hot("Enumerable on an Array") { fold([1, 2, 7]) }
hot("Enumerable on its own each") { fold(Backwards[1, 2, 7]) }
