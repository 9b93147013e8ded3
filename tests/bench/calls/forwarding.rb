require_relative "../../support/bench"

def target(a, b = 1, scale: 1) = (a + b) * scale
def relay(...) = target(...)

bench_sum "relay(i) + relay(i, 2, scale: 3)"
