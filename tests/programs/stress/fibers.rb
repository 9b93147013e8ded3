# Fibers suspend compiled chains, and resume them after collections and redefinitions.
require_relative "../../support/chain"

Chain.warm
YIELDING = proc { Fiber.yield(it) }

def finish(fiber) = loop { fiber.resume.then { return it unless fiber.alive? } }

fibers = Array.new(20) { |id| Fiber.new { Chain.new(YIELDING).run(100 + id) } }
p Array.new(50) { fibers.sum(&:resume) }.sum
GC.start
p finish(fibers.pop)

Chain.prepend(Module.new { def weight(index) = super + 1 })
p finish(fibers.pop)

# New code must not take the place of code that a suspended fiber will return into.
10.times do |step|
  Chain.send(:remove_const, :STEP)
  Chain.const_set(:STEP, step.even? ? step : step + 0.5)
  Chain.warm
  GC.start if step % 4 == 0
  p finish(fibers.pop)
end

log = []
raised, killed = Array.new(2) { Fiber.new { Chain.new(YIELDING).guarded(100, log) } }
60.times { [raised, killed].each(&:resume) }
p((raised.raise(IOError, "into the fiber") rescue $!), killed.kill.alive?, log)
puts fibers.last.backtrace_locations.map { "#{it.label}:#{it.lineno}" }

turns = []
ping = pong = nil
ping = Fiber.new { Chain.new(proc { turns << it; pong.transfer }).run(200) }
pong = Fiber.new { Chain.new(proc { turns << -it; ping.transfer }).run(300) }
p ping.transfer, turns.size, turns.last(3)

# Abandoned fibers take their compiled frames with them.
200.times { Fiber.new { Chain.new(YIELDING).run(3) }.resume }
GC.start
p Chain.new.run(10)
