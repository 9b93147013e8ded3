require_relative "../../support/bench"

OPTIONS = { scale: 2, offset: 3 }.freeze

def place(value, scale: 1, offset: 0) = value * scale + offset

bench_sum "place(i, **OPTIONS)"
