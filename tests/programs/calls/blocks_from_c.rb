# C iterators run a compiled block that makes no calls without the VM standing by.
require_relative "../../support/steady"

NUMBERS = (1..9).to_set
PAIRS = [[1, 2], [3], [4, 5, 6]]

def total(set, step)
  sum = 0
  set.each { sum += it * step }
  sum
end

def quotients(list) = list.sort_by { 12 / it }
def first_over(set, limit) = set.each { break it if it > limit }

def spread(list)
  seen = []
  list.cycle(1) { |first, second| seen << second << first }
  seen
end

def guarded(set, divisor)
  results = []
  set.each do |number|
    results << number / divisor
  rescue ZeroDivisionError
    results << :infinite
  end
  results
end

steady("total") { total(NUMBERS, 2) }
p total(NUMBERS, 2**61), total(NUMBERS, 0.5), total(Set[1, 2r], 3)
hot("quotients") { quotients([1, 2, 3]) }
p((quotients([1, 0]) rescue $!.backtrace.first(4)))
hot("no break") { first_over(NUMBERS, 10).size }
p first_over(NUMBERS, 4)
hot("spread") { spread(PAIRS) }
hot("guarded") { guarded(NUMBERS, 2) }
p guarded(NUMBERS, 0)
hot("in a fiber") { Fiber.new { total(NUMBERS, 3) }.resume }
hot("in a thread") { Thread.new { total(NUMBERS, 4) }.value }
hot("through Enumerable") { NUMBERS.each_slice(2).map { |first, second| second ? first + second : first } }
