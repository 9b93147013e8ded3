# Signal handlers run in the middle of compiled code: they raise, write its locals and redefine its callees.
require_relative "../../support/chain"

chain = Chain.warm
100.times { chain.guarded(3, []) }
handled = 0

chain.hook = proc do |index|
  next unless index % 25 == 10

  before = handled
  Process.kill(:USR1, Process.pid)
  nil while handled == before
end

trap(:USR1) { handled += 1 }
p chain.run(1000), handled

trap(:USR1) { handled += Chain.new.run(5).first }
p chain.run(100), handled

log = []
trap(:USR1) { raise IOError, "from the handler" }
p((chain.guarded(100, log) rescue $!), log)

trap(:USR1) do
  Chain.prepend(Module.new { def weight(index) = super + 0.5 })
  handled += 1
end
p chain.run(60)

# The signal comes from another thread, so it arrives at a back edge.
def spin_until_signalled
  state = 0
  trap(:USR2) { state = "written by the handler" }
  Thread.new { Process.kill(:USR2, Process.pid) }
  spins = 0
  spins += 1 while state == 0
  state
end
p spin_until_signalled
