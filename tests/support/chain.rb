# A hot chain of small methods, blocks and loops that a JIT will inline, with a place to act at its deepest point.
# Unboxed floats, objects that need not be allocated and captured locals are all live there.
class Chain
  WARM_UP_CALLS = 300
  STEP = 1
  NOTHING = proc {}

  class Vector
    attr_reader :x, :y

    def initialize(x, y)
      @x = x
      @y = y
    end

    def +(other) = Vector.new(x + other.x, y + other.y)
  end

  def self.warm(hook = NOTHING) = new(hook).tap { |chain| WARM_UP_CALLS.times { chain.run(3) } }

  attr_accessor :hook

  def initialize(hook = NOTHING) = @hook = hook

  # Calls the hook `count` times, with the index.
  def run(count)
    sum = Vector.new(0, 0.0)
    label = +"chain"
    count.times { |index| sum += middle(index, label) }
    [sum.x, sum.y, label.size]
  end

  # Like `run`, with a `while` loop and an `ensure` in the chain.
  def guarded(count, log)
    total = index = 0
    while index < count
      total += middle(index, +"").x
      index += 1
    end
    total
  ensure
    log << [:ensure, index, total]
  end

  def middle(index, label)
    pair = [index, index * 1e100]
    label << "." if index < 3
    Vector.new(inner(pair[0]) + pair[0], pair[1] + 0.5)
  end

  def inner(index)
    half = index * 0.5
    @hook.call(index)
    weight(index) + half.to_i + STEP
  end

  def weight(index) = index * 2
end
