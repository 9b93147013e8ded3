require_relative "../../support/bench"

# Each round is one iteration of hot_method.rb, so the two times can be compared.
ROUNDS = 1000

start = Bench.now
total = i = 0
while i < ROUNDS * 100_000
  total = (total + i * 3) & 0xffffff
  i += 1
end
Bench.report((Bench.now - start) / ROUNDS, total)
