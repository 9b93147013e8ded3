require_relative "../../support/bench"

class Worker
  def add(n) = n + 1
end

OBJECTS = [
  Worker.new, Worker.new.tap { def it.add(n) = n + 2 }, Worker.new.extend(Comparable), Class.new { def self.add(n) = n }
].freeze

bench_sum "OBJECTS[i & 3].add(i)"
