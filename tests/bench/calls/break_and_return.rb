require_relative "../../support/bench"

LIST = [1, 2, 3, 4].freeze

def first_above(limit)
  LIST.each { return it if it > limit }
  0
end

bench_sum "first_above(i & 3) + LIST.each { next if it == 1; break it }", rounds: 5000
