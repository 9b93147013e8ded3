require_relative "../../support/bench"

IDENTITY = proc { it }

def apply(n, &block)
  block ||= IDENTITY
  block.call(n)
end

bench_sum "apply(i)"
