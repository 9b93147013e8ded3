require_relative "../../support/bench"

def target(value, scale: 1) = value * scale
ruby2_keywords def relay(*arguments) = target(*arguments)

bench_sum "relay(i) + relay(i, scale: 2)"
