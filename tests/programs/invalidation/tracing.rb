require_relative "../../support/outcome"

def leaf(n) = n.abs + 1

def branch(n)
  yield
  [n].map { leaf(it) }
end

def trace_of(*events)
  seen = []
  trace = TracePoint.new(*events) { seen << [it.event, it.method_id, it.lineno] if it.path == __FILE__ }
  yield trace
  seen
ensure
  trace.disable
end

def run(trace, **target) = branch(-1) { trace&.enable(**target) }

hot("untraced") { run(nil) }
show("one method") { trace_of(:line, :return) { run(it, target: method(:leaf)) } }
[%i[c_call c_return], %i[call return], %i[b_call b_return], %i[line]].each do |events|
  2.times do
    hot("untraced") { run(nil) }
    show(events.join(" ")) { trace_of(*events) { run(it) } }
  end
end
