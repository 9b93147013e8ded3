# Threads switch inside compiled chains, and change what the others depend on.
require_relative "../../support/chain"

Chain.warm
p Array.new(4) { |id| Thread.new { Chain.new(proc { Thread.pass if it % 7 == 0 }).run(500 + id) } }.map(&:value)

lock = Mutex.new
count = 0
counting = proc { lock.synchronize { count += 1 } }
Array.new(3) { Thread.new { Chain.new(counting).run(2000) } }.each(&:join)
p count

arrived, proceed = Queue.new, Queue.new
waiting = proc { |index| (arrived << index; proceed.pop) if index == 50 }
sleepers = Array.new(3) { Thread.new { Chain.new(waiting).run(100) } }
3.times { arrived.pop }
Thread.pass until sleepers.all?(&:stop?)
puts sleepers.first.backtrace_locations.map { "#{it.label}:#{it.lineno}" }
Chain.prepend(Module.new { def weight(index) = super + 1000 })
proceed.close
p sleepers.map(&:value)

# Loops without calls end only if compiled code polls for interrupts and then reads the flag again.
class Spinner
  attr_writer :done

  def initialize = @done = false
  def on_ivar = (Thread.current[:started] = true; nil until @done; :ivar)
end

spinner = Spinner.new
thread = Thread.new { spinner.on_ivar }
Thread.pass until thread[:started]
spinner.done = true
p thread.value

def spin_on_local
  done = false
  Thread.new { done = true }
  spins = 0
  spins += 1 until done
  :local
end
p spin_on_local
