require_relative "../../support/bench"

LISTS = [[1, 2], [3, 4, 5]].freeze

def add(a, b, c, d = 0) = a + b + c + d

bench_sum "add(i, *LISTS[i & 1])"
