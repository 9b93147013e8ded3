require_relative "../../support/bench"

def single(n) = yield(n)
def pair(n) = yield([n, 1])

bench_sum "single(i) { it + 1 } + pair(i) { |a, b| a - b }"
