require_relative "../../support/bench"

# One exception object, because building backtraces would hide the unwinding.
FAILURE = RuntimeError.new("again").tap { it.set_backtrace([]) }

def attempt(n)
  tries = 0
  begin
    raise FAILURE if (tries += 1) == 1 && n & 15 == 0
    n + tries
  rescue RuntimeError
    retry
  ensure
    tries = 0
  end
end

bench_sum "attempt(i)"
