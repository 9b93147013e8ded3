# External and lazy enumerators stop and restart compiled iterators.
require_relative "../../support/chain"

Chain.warm

def indices(count) = Enumerator.new { |out| Chain.new(proc { out << it }).run(count) }

def drain(enumerator)
  sum = 0
  result = loop { sum += enumerator.next }
  [sum, result]
end

p Array.new(40) { drain(indices(it)) }.last
p Array.new(40) { [drain(it.times), drain([1, 2.5, it].each), drain(1.step(it, 3)), drain((1..it).each)] }.last
p Array.new(40) { |n| indices(1000).lazy.select(&:odd?).map { it * n }.first(3) }.last
p Array.new(40) { |n| indices(1000).each_with_index.find { |value, index| value + index > n } }.last
p Array.new(40) { |n| indices(5).zip(indices(n), Enumerator.produce(1.5) { it * 2 }) }.last

list = Array.new(100) { it }
mapping = list.map
80.times { mapping.feed(mapping.next * 2) }
list.pop(15)
p drain(mapping).then { |sum, mapped| [sum, mapped.size, mapped[78, 4]] }

paused = indices(100)
60.times { paused.next }
Chain.prepend(Module.new { def weight(index) = super * 0.25 })
p paused.peek, drain(paused), drain(paused.rewind)
