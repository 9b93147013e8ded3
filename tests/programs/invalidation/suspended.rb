# An assumption ends while compiled frames that rely on it are waiting.
require_relative "../../support/outcome"

RATE = 2
def fee = 1

def bill(amount)
  before = amount * RATE + fee
  yield
  [before, amount * RATE + fee]
end

def raise_prices
  quietly do
    Object.const_set(:RATE, RATE + 0.5)
    eval "def fee = #{fee * 10}"
  end
end

def in_fiber = Fiber.new { bill(3) { Fiber.yield } }.tap(&:resume)

def in_thread
  waiting, released = Queue.new, Queue.new
  thread = Thread.new { bill(3) { waiting << true; released.pop } }
  waiting.pop
  yield
  released << true
  thread.value
end

def in_callee(change) = bill(3) { raise_prices if change }
def in_rescue(change) = bill(3) { (raise_prices if change; raise "stop") rescue nil }

hot("callee") { in_callee(false) }
show("callee") { in_callee(true) }

hot("rescue") { in_rescue(false) }
show("rescue") { in_rescue(true) }

hot("fibers") { in_fiber.resume }
show("fibers") { Array.new(3) { in_fiber }.tap { raise_prices; GC.start }.map(&:resume) }

hot("thread") { in_thread {} }
show("thread") { in_thread { raise_prices } }
