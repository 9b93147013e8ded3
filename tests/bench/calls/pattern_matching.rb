require_relative "../../support/bench"

MESSAGES = [[:move, 1, 2], [:stop], { kind: :turn, angle: 90 }, 7].freeze

def handle(message)
  case message
  in [:move, x, y] then x + y
  in [:stop] then 0
  in { kind: :turn, angle: } then angle
  in Integer => n then n
  end
end

bench_sum "handle(MESSAGES[i & 3])", rounds: 5000
