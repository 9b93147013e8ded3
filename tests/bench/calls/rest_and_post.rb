require_relative "../../support/bench"

def spread(first, *middle, last) = first + middle.size + last

bench_sum "spread(i, 1) + spread(i, 1, 2, 3)"
