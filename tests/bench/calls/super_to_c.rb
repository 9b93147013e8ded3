require_relative "../../support/bench"

class Ring < Array
  def [](index) = super(index % size)
end

RING = Ring[1, 2, 3]

bench_sum "RING[i]"
