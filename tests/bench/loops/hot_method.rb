require_relative "../../support/bench"

def run
  total = i = 0
  while i < 100_000
    total = (total + i * 3) & 0xffffff
    i += 1
  end
  total
end

bench { run }
