require_relative "../../support/bench"

DOUBLE = proc { it * 2 }

def target(n) = block_given? ? yield(n) : n
def relay(n, &block) = target(n, &block)

bench_sum "relay(i) + relay(i) { it + 1 } + relay(i, &DOUBLE) + relay(i, &:succ)"
