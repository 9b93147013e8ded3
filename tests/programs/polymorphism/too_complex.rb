# A class with too many variations of shape keeps instance variables in a hash table.
require_relative "../../support/steady"

class Bag
  attr_accessor :label

  def read = @value
  def write(value) = @value = value
  def set? = [defined?(@value), defined?(@absent)]
end

BAGS = Array.new(20) { |n| Bag.new.tap { it.instance_variable_set(:"@only#{n}", n); it.write(n); it.label = n } }
COMPLEX = BAGS.last(3)
MIXED = [BAGS.first, BAGS.last].freeze

steady("reads") { COMPLEX.map { it.read } }
steady("writes") { COMPLEX.map { it.write("fresh") } }
steady("defined?") { COMPLEX.map { it.set? } }
steady("beside a plain shape") { MIXED.map { it.label = it.label + 0 } }

hot("every shape") { BAGS.map { [it.write(1), it.read, it.set?] }.uniq }
COMPLEX.each { it.remove_instance_variable(:@value) }
hot("removed") { COMPLEX.map { [it.read, it.set?] } }
hot("frozen") { COMPLEX.last.freeze.write(1) }
