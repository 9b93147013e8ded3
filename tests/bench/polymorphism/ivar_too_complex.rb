require_relative "../../support/bench"

class Bag
  def store(n)
    @stored = n
    @stored + 1
  end
end

BAGS = Array.new(20) { |k| Bag.new.tap { it.instance_variable_set(:"@only#{k}", k) } }.last(4)

bench_sum "BAGS[i & 3].store(i)"
