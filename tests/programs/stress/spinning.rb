# A loop that writes nothing must still notice an interrupt.
require "timeout"

def spin(rounds, limit)
  total = 0
  while (rounds -= 1) >= 0
    count = 0
    count = (count + 1) & 0xffff while count < limit
    total ^= count
  end
  total
end

200.times { spin(3, 500) }
sleep 0.1
spin(3, 500)
begin
  Timeout.timeout(0.05) { spin(3, 1 << 20) }
rescue Timeout::Error => error
  puts error.message
end
