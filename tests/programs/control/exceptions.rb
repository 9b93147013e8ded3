require_relative "../../support/steady"

class Refusal < StandardError; end

HANDLED = [TypeError, Refusal].freeze

def refuse(reason) = raise(Refusal, reason)
def indirect(reason) = [refuse(reason)]

def rescued(fail)
  progress = :started
  indirect("no") if fail
  progress = :finished
rescue *HANDLED => error
  [progress, error.message]
else
  [progress, :else]
end

def ensured(log)
  [1, 2].each do |n|
    next if n == 1
    return n
  ensure
    log << n
  end
ensure
  log << :outer
end

def retried
  attempts = 0
  begin
    attempts += 1
    refuse("again") if attempts < 3
    attempts
  rescue Refusal
    retry
  end
end

def sum_around_failures
  total = 0.5
  6.times do |n|
    total += n.odd? ? refuse("odd") : n
  rescue Refusal
    total *= 2
  end
  total
end

steady("rescue and else") { [rescued(false), rescued(true)] }
steady("ensure") { [].then { [ensured(it), it] } }
steady("retry") { retried }
steady("locals survive") { sum_around_failures }
steady("pending operands survive") { [1, 2.5 * 2, (refuse("x") rescue $!.message), $!] }

def overriding
  refuse("lost")
ensure
  return :overridden
end

def chained
  refuse("first")
rescue Refusal
  raise ArgumentError, "second"
end

hot("return in ensure") { [overriding, $!] }
hot("cause") { chained rescue [describe($!), describe($!.cause)] }
hot("raised again") { begin; indirect("twice"); rescue Refusal; raise; end }
hot("not a class") { begin; refuse("x"); rescue 1; end }
hot("from C") { [3, nil].sum { Integer(it) } }
