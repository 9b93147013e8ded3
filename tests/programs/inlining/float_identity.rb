# One NaN is one object, which Array and Hash find though it equals nothing. Two results are two objects.
require_relative "../../support/steady"

def in_loop(zero)
  nan = zero / zero
  list = []
  3.times { list << nan }
  list.uniq.size
end

def made_in_loop(zero)
  list = []
  3.times { list << zero / zero }
  list.uniq.size
end

def after_branch(zero, keeps)
  nan = zero / zero
  list = []
  list << nan if keeps
  list.include?(nan)
end

def through_join(zero, picks)
  nan = zero / zero
  picked = picks ? nan : zero + 1.5
  [[nan].include?(picked), nan.equal?(picked)]
end

def through_two_joins(zero, picks)
  nan = zero / zero
  first, second = picks ? [nan, nan] : [1.5, 2.5]
  first.equal?(second)
end

def through_joins_in_turn(zero, picks)
  nan = zero / zero
  first = picks ? nan : 1.5
  first.equal?(picks == true ? nan : 2.5)
end

def around_loop(zero, count)
  best = zero / zero
  seen = []
  while count > 0
    best = zero + 1.5 if count == 100
    seen << best
    count -= 1
  end
  seen.uniq.size
end

def largest(list)
  best = 0.0 * list[0]
  list.each do |number|
    scaled = number * 1e300
    @last = scaled
    best = scaled if scaled > best
  end
  best.equal?(@last)
end

# The interpreter takes over with `other`.
def across_exit(zero, keeps, other)
  nan = zero / zero
  held = [nan]
  @kept = nan if keeps
  picked = keeps ? nan : 1.5
  @sum = other + 1
  [held.include?(@kept), picked.equal?(@kept), nan.equal?(picked)]
end

flags = [true, false]
hot("in a loop") { in_loop(0.0) }
hot("made in a loop") { made_in_loop(0.0) }
hot("after a branch") { flags.map { after_branch(0.0, it) } }
hot("through a join") { flags.map { through_join(0.0, it) } }
hot("through two joins") { flags.map { through_two_joins(0.0, it) } }
hot("through joins in turn") { flags.map { through_joins_in_turn(0.0, it) } }
hot("around a loop") { [3, 101].map { around_loop(0.0, it) } }
hot("largest") { [[1.0, 2.0], [2.0, 1.0]].map { largest(it) } }
hot("before an exit") { flags.map { across_exit(0.0, it, 1) } }
p across_exit(0.0, true, 1r)
