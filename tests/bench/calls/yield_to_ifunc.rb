require_relative "../../support/bench"

class Triple
  include Enumerable

  def each
    yield 1
    yield 2
    yield 3
  end
end

TRIPLE = Triple.new

bench_sum "TRIPLE.sum(i)", rounds: 5000
