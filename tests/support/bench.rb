# Times a benchmark, and prints the seconds per iteration and then the result, for `cargo xtask bench`.
module Bench
  WARM_UP_SECONDS = 0.3
  # YJIT and ZJIT compile a method on its 30th call.
  WARM_UP_ITERATIONS = 50
  MEASURED_SECONDS = 0.3

  def self.now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  def self.report(seconds, result) = puts("#{seconds} #{result.inspect}")

  def self.times(seconds, iterations)
    times = []
    finish = now + seconds
    while (start = now) < finish || times.size < iterations
      yield
      times << now - start
    end
    times
  end
end

# The block is one iteration, of about a millisecond, and returns the same result each time.
def bench(&)
  Bench.times(Bench::WARM_UP_SECONDS, Bench::WARM_UP_ITERATIONS, &)
  times = Bench.times(Bench::MEASURED_SECONDS, 5, &).sort
  Bench.report(times[times.size / 2], yield)
end

# Times a loop that adds up an Integer expression of `i`. It is source text so that no block call is timed with it.
def bench_sum(expression, rounds: 20_000)
  eval <<~RUBY, TOPLEVEL_BINDING, "bench_sum"
    def bench_loop
      total = i = 0
      total += (#{expression}) while (i += 1) <= #{rounds}
      total
    end
  RUBY
  bench { bench_loop }
end
