require_relative "../../support/bench"

class Label
  def to_s = "label"
end

LABEL = Label.new

bench_sum '"#{i} #{:name} #{LABEL}".bytesize', rounds: 5000
