require_relative "../../support/bench"

POINT = Struct.new(:x, :y).new(0, 2)

bench_sum "POINT.x = i; POINT.x + POINT.y"
