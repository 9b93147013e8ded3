# Tracing that starts inside a hot loop sees every event from there on, inlined frames included.
require_relative "../../support/chain"

def recorder(events, *kinds)
  TracePoint.new(*kinds) { events << "#{it.event} #{it.method_id} #{File.basename(it.path)}:#{it.lineno}" }
end

# Traces from the third call of the hook to the fifth, in code that has just been made hot.
def trace_inside_loop(*kinds, **target)
  events = []
  trace = recorder(events, *kinds)
  chain = Chain.warm
  chain.hook = proc do |index|
    trace.enable(**target) if index == 2
    trace.disable if index == 4
  end
  puts "#{kinds}: #{chain.run(6)}", events
end

# Global line and call tracing changes the bytecode for good, so it comes last.
trace_inside_loop(:call, :return, target: Chain.instance_method(:weight))
trace_inside_loop(:line, :b_call, :b_return, target: Chain.instance_method(:run))
2.times { trace_inside_loop(:c_call, :c_return) }

raises = []
chain = Chain.warm(proc { |index| (1 / (index - 1) rescue nil) })
recorder(raises, :raise, :rescue).enable { chain.run(3) }
puts raises

2.times { trace_inside_loop(:call, :return) }
trace_inside_loop(:line, :b_call, :b_return)

counts = Hash.new(0)
TracePoint.new(:call, :c_call, :b_call) { counts[it.event] += 1 }.enable { Chain.warm }
p counts
