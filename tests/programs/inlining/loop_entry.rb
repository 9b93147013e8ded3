# Loops that get hot in a frame that is entered only once.
require_relative "../../support/steady"

ROUNDS = 30_000

def loop_entries = Steady::CHECKED ? Gantry.stats[:osr_entry_count] : 0

def entered(label)
  puts label
  abort "#{label}: the loop stayed in the interpreter" if Steady::CHECKED && loop_entries == $entries
  $entries = loop_entries
end

def called_once(scale)
  total = 0.0
  i = 0
  while i < ROUNDS
    total += i * scale
    scale = 2 if i == ROUNDS - 10
    i += 1
  end
  total
end

def with_pending_operands
  i = 0
  [:before, 1.5, (i += 3 while i < ROUNDS * 3), i]
end

def with_closure
  count = 0
  bump = -> { count += 2 }
  (count += 1; bump.call) while count < ROUNDS * 3
  count
end

def interrupted
  i = 0
  begin
    i += 1 while 10 / (ROUNDS - i) < 100
  rescue ZeroDivisionError
    i
  end
end

$entries = loop_entries
sum = i = 0
while i < ROUNDS
  j = 0
  sum += i ^ j while (j += 1) < 3
  sum += 2**62 if i == ROUNDS - 5
  i += 1
end
entered "top level: #{sum} #{TOPLEVEL_BINDING.local_variable_get(:i)}"
entered "method: #{called_once(0.5)}"
entered "operands: #{with_pending_operands}"
entered "closure: #{with_closure}"
entered "rescue: #{interrupted}"
