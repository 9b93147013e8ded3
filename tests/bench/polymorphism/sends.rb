require_relative "../../support/bench"

OBJECTS = Array.new(5) { |k| Class.new { class_eval "def add(n) = n + #{k}" }.new }

bench_sum "OBJECTS[i % 5].add(i)"
