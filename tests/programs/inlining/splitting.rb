# A shared method is polymorphic, but each of its callers is not.
require_relative "../../support/steady"

def combine(a, b) = a + b
def apply(value) = yield(value)

OPERANDS = ["1, 2", "1.5, 2.0", "'a', 'b'", "[1], [2]", "1r, 2r", "1i, 2i", "2**64, 1", "Set[1], Set[2]"].freeze
OPERANDS.each_with_index { |operands, n| eval "def caller#{n} = apply(combine(#{operands})) { [#{n}, it] }" }

100.times { OPERANDS.each_index { send(:"caller#{it}") } }
OPERANDS.each_with_index { |operands, n| eval "steady(operands) { caller#{n} }" }
