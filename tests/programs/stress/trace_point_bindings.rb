# A trace handler reads and writes the locals of frames that were compiled when tracing began.
require_relative "../../support/chain"

def locals(binding) = binding.local_variables.to_h { [it, binding.local_variable_get(it)] }.except(:sum)

returns = TracePoint.new(:return) { p [it.method_id, locals(it.binding)] if %i[inner middle run].include?(it.method_id) }
writer = TracePoint.new(:line) { it.binding.local_variable_set(:half, 1000.0) }

chain = Chain.warm
chain.hook = proc { |index| writer.enable(target: Chain.instance_method(:inner)) if index == 3 }
p chain.run(5)
writer.disable

chain = Chain.warm
chain.hook = proc { |index| returns.enable if index == 4 }
result = chain.run(5)
returns.disable
p result
