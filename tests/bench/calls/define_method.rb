require_relative "../../support/bench"

class Generated
  { double: 2, triple: 3 }.each { |name, factor| define_method(name) { |n| n * factor } }
end

OBJECT = Generated.new

bench_sum "OBJECT.double(i) + OBJECT.triple(i)"
