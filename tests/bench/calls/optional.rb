require_relative "../../support/bench"

def pad(width, left = 1, right = left + 1) = width + left + right

bench_sum "pad(i) + pad(i, 2) + pad(i, 2, 3)"
