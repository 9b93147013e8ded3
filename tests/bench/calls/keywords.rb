require_relative "../../support/bench"

def area(width:, height: 2, depth: height + 1) = width * height + depth

bench_sum "area(width: i) + area(depth: 1, height: 3, width: i)"
