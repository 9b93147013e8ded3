require_relative "../../support/bench"

class Machine
  def up(n) = n + 1
  def down(n) = n - 1
end

MACHINE = Machine.new
NAMES = %i[up down].freeze

bench_sum "MACHINE.send(NAMES[i & 1], i) + MACHINE.__send__(:up, i) + MACHINE.public_send(:down, i)"
