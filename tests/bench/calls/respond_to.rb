require_relative "../../support/bench"

VALUES = [[], 1, "text", nil].freeze

bench_sum "VALUES[i & 3].respond_to?(:each) ? 1 : 2"
