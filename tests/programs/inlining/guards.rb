# A guard fails at each depth of an inlined chain, after the outer levels have had side effects.
require_relative "../../support/steady"

SURPRISES = [2.5, 2**62 - 1, 2**70, nil].freeze

SOURCE = <<~RUBY
  Class.new do
    def run(values, log) = first(values, log) + 1
    def first(values, log) = (log << 0).size + (values[0] + 1) + second(values, log) { values[1] * 2 }
    def second(values, log) = (log << 1).size + yield + third(values, log, scale: 3)
    def third(values, log, scale: 1, shift: values[2] + 1) = (log << 2).size + shift + fourth(log, values[3], scale)
    def fourth(log, *factors) = (log << 3).size + factors[0] * factors[1]
  end
RUBY

4.times do |depth|
  SURPRISES.each do |surprise|
    object = eval(SOURCE, nil, "chain").new
    60.times { object.run([1, 2, 3, 4], []) }
    values = [1, 2, 3, 4].tap { it[depth] = surprise }
    hot("#{surprise.inspect} at #{depth}") { [].then { |log| [outcome { object.run(values, log) }, log] } }
  end
end

# A method that has run is inlined even if it never got to anything that is profiled.
TRACING = false
def traced = (yield if TRACING)
steady("nothing profiled", direct_send_count: 0) { traced { 1 } }
