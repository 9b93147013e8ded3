# callcc copies compiled frames, and brings them back after their code is gone.
require_relative "../../support/chain"

verbose, $VERBOSE = $VERBOSE, nil
require "continuation"
$VERBOSE = verbose

def first_over(limit) = callcc { |exit| Chain.new(proc { exit.call(it) if it > limit }).run(1000) }

Chain.warm
p Array.new(60) { first_over(it) }.sum

# Returns from the same call once for each change, each time with that change made.
def reenter(changes)
  saved = nil
  results = []
  results << Chain.warm.tap { it.hook = proc { |index| callcc { saved = it } if index == 40 } }.run(50)
  return results if changes.empty?

  changes.shift.call
  saved.call
end

redefine_method = -> { Chain.prepend(Module.new { def weight(index) = super + 100 }) }
redefine_constant = -> { Chain.const_set(:STEP, Chain.send(:remove_const, :STEP) + 0.5) }
replace_code = -> { 5.times { redefine_method.call; Chain.warm; GC.start } }
p reenter([-> {}, -> {}])
p reenter([redefine_method, redefine_constant, replace_code, -> { GC.compact }])

# Locals are shared between the returns, while pending operands are copied.
def count_returns(limit)
  returns = 0
  again = nil
  pending = [limit * 1e200, callcc { again = it; 0 }]
  returns += 1
  returns < limit ? again.call(returns) : [returns, pending]
end
p Array.new(60) { count_returns(it % 5) }.last(5)

# A continuation comes back into an iteration over a Hash that has ended.
def revisit(table, jumps)
  saved = nil
  result = table.transform_values { |value| callcc { saved = it } if jumps > 0; value + 1 }
  saved.call if (jumps -= 1) > 0
  result.size
rescue RuntimeError
  table.size
end
p Array.new(60) { revisit({ a: 1, b: 2 }, it < 50 ? 0 : 2) }.uniq
