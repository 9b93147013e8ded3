require_relative "../../support/bench"

OBJECTS = Array.new(5) { |k| Class.new { class_eval "def visit = yield(#{k})" }.new }

bench_sum "OBJECTS[i % 5].visit { it + i }"
