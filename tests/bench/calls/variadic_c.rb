require_relative "../../support/bench"

LIST = [1, 2, 3].freeze

bench_sum "LIST.fetch(i & 3, 0) + LIST.index(3) + i.round"
