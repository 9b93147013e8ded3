require_relative "../../support/bench"

class Lazy
  def initialize(names) = names.each { instance_variable_set(it, 1) }
  def state = defined?(@value) ? 1 : 2
end

OBJECTS = [[], %i[@value], %i[@a], %i[@a @value], %i[@b @c @value]].map { Lazy.new(it) }

bench_sum "OBJECTS[i % 5].state"
