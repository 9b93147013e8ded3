require_relative "../../support/bench"

def entry(i, j) = 1.0 / ((i + j) * (i + j + 1) / 2 + i + 1)

def multiply(vector)
  Array.new(vector.size) do |i|
    total = 0.0
    vector.each_with_index { |value, j| total += value * yield(i, j) }
    total
  end
end

def square(vector) = multiply(multiply(vector) { |i, j| entry(i, j) }) { |i, j| entry(j, i) }
def dot(a, b) = a.each_index.sum { a[it] * b[it] }

bench do
  previous = vector = Array.new(40, 1.0)
  10.times { previous, vector = vector, square(vector) }
  Math.sqrt(dot(vector, previous) / dot(previous, previous))
end
