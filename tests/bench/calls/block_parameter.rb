require_relative "../../support/bench"

def apply(value, &block) = block.call(value)

bench_sum "apply(i) { it + 1 }"
