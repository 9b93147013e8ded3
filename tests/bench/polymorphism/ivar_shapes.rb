require_relative "../../support/bench"

class Record
  def initialize(padding)
    padding.times { instance_variable_set(:"@pad#{it}", it) }
    @value = padding
  end

  def exchange(value)
    old = @value
    @value = value
    old
  end
end

RECORDS = Array.new(5) { Record.new(it * 2) }

bench_sum "RECORDS[i % 5].then { it.exchange(i); it.exchange(0) }"
