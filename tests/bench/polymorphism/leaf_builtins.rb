require_relative "../../support/bench"

TEXT = "abcdefgh".freeze

bench_sum "TEXT.getbyte(i & 7) + (TEXT.class == String ? 1 : 0)"
