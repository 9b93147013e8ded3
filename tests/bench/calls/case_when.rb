require_relative "../../support/bench"

VALUES = [1, :name, "text", 2.5].freeze

def weigh(value)
  case value
  when :name then 1
  when String then 2
  when 0..1 then 3
  else 4
  end
end

bench_sum "weigh(VALUES[i & 3])"
