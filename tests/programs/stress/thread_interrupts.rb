# Thread#raise, Thread#kill and Timeout unwind compiled frames, running each ensure clause.
require "timeout"
require_relative "../../support/chain"

Thread.report_on_exception = false
Chain.warm
100.times { Chain.new.guarded(3, []) }

def interrupt_at(stop)
  log, arrived = [], Queue.new
  chain = Chain.new(proc { |index| (arrived << true; sleep) if index == stop })
  thread = Thread.new { chain.guarded(100, log) }
  arrived.pop
  yield thread
  [(thread.value rescue $!.message), log]
end

p Array.new(40) { |stop| interrupt_at(stop) { it.raise("stop") } }.last(2)
p Array.new(40) { |stop| interrupt_at(stop, &:kill) }.last(2)

def step(n) = n + 1

# Wherever the interrupt arrives, the locals that the ensure clause sees have to belong together.
def spin(started, log)
  ahead = behind = 0
  scale = 1.5
  started << true
  while true
    ahead = step(ahead)
    scale *= 1.0
    behind = step(behind)
  end
ensure
  log << [(ahead - behind).between?(0, 1), scale]
end

[-> { it.raise("stop") }, :kill.to_proc].each do |interrupt|
  started, log = Queue.new, []
  thread = Thread.new { spin(started, log) }
  thread.priority = -3
  started.pop
  interrupt.call(thread)
  p [(thread.value rescue $!.message), log]
end

begin
  Timeout.timeout(0.01) { loop { Chain.new.run(50) } }
rescue Timeout::Error => error
  p error.message
end

# A masked interrupt waits for the end of the block.
results = []
begin
  Thread.handle_interrupt(RuntimeError => :never) do
    results << Chain.new(proc { |index| Thread.current.raise("deferred") if index == 20 }).run(60)
  end
rescue RuntimeError => error
  p results, error.message
end
