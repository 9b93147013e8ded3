require_relative "../../support/bench"

OBJECTS = Array.new(32) { |k| Class.new { class_eval "def add(n) = n + #{k}" }.new }

bench_sum "OBJECTS[i & 31].add(i)"
