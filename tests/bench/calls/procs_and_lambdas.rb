require_relative "../../support/bench"

offset = 3
LOOSE = proc { |a, b| a + (b || offset) }
STRICT = ->(a) { a * offset }

bench_sum "LOOSE.call(i) + STRICT.call(i)"
