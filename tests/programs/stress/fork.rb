# Children go on in their parent's compiled frames, and change code without affecting it.
require_relative "../../support/chain"

$stdout.sync = true

def in_child
  _, status = Process.wait2(fork { yield })
  p status.exitstatus
end

chain = Chain.warm
in_child { p chain.run(100) }
in_child do
  Chain.prepend(Module.new { def weight(index) = super + 1 })
  p Chain.warm.run(100)
  in_child { p Chain.warm.run(101) }
end
p chain.run(100)

child = :none
chain.hook = proc do |index|
  next unless index == 50

  child = fork
  child ? Process.wait(child) : Chain.prepend(Module.new { def weight(index) = 0.5 })
end
p chain.run(100), child.nil?
exit!(0) unless child

# The child loses this thread in the middle of a compiled chain.
proceed = Queue.new
thread = Thread.new { Chain.new(proc { proceed.pop if it == 50 }).run(100) }
Thread.pass until thread.stop?
in_child do
  Chain.prepend(Module.new { def weight(index) = 7 })
  GC.start
  p thread.alive?, Chain.warm.run(100)
end
proceed.close
p thread.value
