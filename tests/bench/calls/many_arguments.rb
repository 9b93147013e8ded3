require_relative "../../support/bench"

def mix(a, b, c, d, e, f, g, h, j, k) = a + b - c + d - e + f - g + h - j + k

bench_sum "mix(i, 1, 2, i, 3, 4, i, 5, 6, i)"
