# Every allocation collects, while compiled frames hold the only references to young objects.
require_relative "../../support/chain"

class Node
  attr_reader :value, :rest

  def initialize(value, rest)
    @value = value
    @rest = rest
  end

  def widen = (@a = "a#{value}"; @b = [@a]; @c = value * 1e200; @d = 2**70 + value; @e = { a: @a }; self)
  def fields = [@a, @b, @c, @d, @e]
end

def gather(first, *rest, scale: 1.0, **others) = [first, rest, scale * 1e150, others]

def allocate(count)
  list = nil
  count.times { |index| list = Node.new(index, list).widen }
  closure = -> { list.rest.fields }
  [gather("x#{count}", [count], count..9, scale: 2.5, extra: +"y"), [1, 2].map { |n| "#{n}" * n }, closure.call]
end

def under_stress
  # Minor collections without immediate sweeping keep this quick.
  GC.stress = 0x01
  yield
ensure
  GC.stress = false
end

chain = Chain.warm
100.times { allocate(2) }
p under_stress { chain.run(8) }
p under_stress { allocate(3) }

# An integer overflows, so that frames and objects are rebuilt under stress.
def widened(n) = (Chain::Vector.new(n, n * 1e200) + Chain::Vector.new(n, 1.0)).then { [it.x, it.y] }
100.times { widened(it) }
p under_stress { [widened(2**62 - 1), widened(1.5)] }

chain.hook = proc { |index| GC.stress = index == 2 && 0x01 }
p chain.run(5)

def compiled_under_stress(n) = [n.to_s, n * 1e300].first
p under_stress { Array.new(35) { compiled_under_stress(it) }.last }
