require_relative "../../support/bench"

module Doubled
  def value(n) = 1.then { super(n) * 2 }
end

OBJECTS = Array.new(4) { |k| Class.new { class_eval "def value(n) = n + #{k}"; prepend Doubled }.new }

bench_sum "OBJECTS[i & 3].value(i)"
