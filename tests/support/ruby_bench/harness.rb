# The harness that ruby-bench's benchmarks load under `cargo xtask compare`.
Random.srand(1337)

def make_shareable(object, copy: false) = Ractor.make_shareable(object, copy:)

def use_gemfile(extra_setup_cmd: nil)
  require "bundler/setup"
  return if extra_setup_cmd.nil? || File.exist?(".set-up")

  system(extra_setup_cmd, exception: true)
  File.write(".set-up", "")
end

# Prints the median seconds of the last third of the iterations, those of the first iteration, and the peak RSS in MB.
def run_benchmark(_iterations, **)
  now = -> { Process.clock_gettime(Process::CLOCK_MONOTONIC) }
  iterations = Integer(ENV.fetch("BENCH_ITERATIONS"))
  times = []
  until times.size >= iterations && times.sum >= 5
    start = now.call
    yield
    times << now.call - start
  end
  late = times.last(times.size / 3).sort
  peak = Integer(File.read("/proc/self/status")[/VmHWM:\s*(\d+)/, 1]) / 1024.0
  puts "", "#{late[late.size / 2]} #{times.first} #{peak}"
end
