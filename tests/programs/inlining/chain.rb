# Each kind of event, at each depth of a chain that was inlined before the event first happened.
require_relative "../../support/outcome"

DEPTHS = 4

EVENTS = {
  exit: "value += 2**62",
  exception: "raise ArgumentError, value.to_s",
  rescued: "value += (Integer('x') rescue 100)",
  binding: "binding.then { |scope| $seen = scope.local_variables.map { scope.local_variable_get(it) } }",
  assignment: "binding.local_variable_set(:value, 0.125)",
  backtrace: "$seen = caller(0, 12).grep(/\\Achain/)",
  gc: "GC.start(full_mark: false)",
  redefinition: "quietly { self.class.define_method(:offset) { 1000 } }",
  throw: "throw :out, value"
}.freeze

# Every level holds an unboxed Float, a fresh object and a pending operand across its call.
def chain(event, nesting)
  levels = Array.new(DEPTHS) do |depth|
    inner = depth == DEPTHS - 1 ? "value" : format(nesting, "level#{depth + 1}(value + 1, trigger)")
    <<~RUBY
      def level#{depth}(value, trigger)
        half = value * 0.5
        pair = [value, half]
        (#{event}) if trigger == #{depth}
        half * 3 + #{inner} + pair[1] + offset
      end
    RUBY
  end
  eval("Class.new { def offset = 1; def pass = yield; def run(trigger) = level0(1, trigger)\n#{levels.join} }", nil, "chain")
end

{ methods: "%s", blocks: "pass { %s }" }.each do |kind, nesting|
  EVENTS.each do |name, event|
    DEPTHS.times do |depth|
      object = chain(event, nesting).new
      60.times { object.run(-1) }
      $seen = nil
      show("#{kind}, #{name} at #{depth}") { [catch(:out) { object.run(depth) }, $seen, object.run(-1)] }
    end
  end
end
