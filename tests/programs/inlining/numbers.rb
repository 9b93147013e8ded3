# Unboxed values across loops, and checks that must not be dropped or moved too far.
require_relative "../../support/steady"

def factorial(n)
  product = 1
  2.upto(n) { product *= it }
  product
end

def scramble(seed)
  8.times { seed = (seed * 6_364_136_223_846_793_005 + 1) & 0xffff_ffff_ffff_ffff }
  seed
end

def scale(value, factor)
  40.times { value *= factor }
  value
end

def sum_to(list, count)
  total = i = 0
  while i < count
    total += list[i]
    i += 1
  end
  total
end

def divide_each(list, divisor)
  total = 0
  list.each { total += it + 100 / divisor }
  total
end

def drifting(count)
  value = 0
  count.times { value += it == 5 ? 0.5 : 1 }
  value
end

def fibonacci(n) = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2)

steady("overflow into big integers") { [factorial(10), factorial(25)] }
steady("64-bit arithmetic") { scramble(42) }
steady("floats that need the heap") { [scale(1.0, 1.5), scale(1.0, 1e10), scale(-1.0, 1e-10)] }
steady("an Integer that becomes a Float") { [drifting(3), drifting(9)] }
steady("recursion") { fibonacci(8) }

hot("in bounds") { sum_to([1, 2, 3], 3) }
hot("out of bounds") { sum_to([1, 2, 3], 4) }
hot("a loop that never runs") { sum_to(nil, 0) }
hot("an invariant division") { divide_each([1, 2], 5) }
hot("that never happens") { divide_each([], 0) }
hot("that fails") { divide_each([1], 0) }
