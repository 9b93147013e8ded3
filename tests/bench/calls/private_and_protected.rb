require_relative "../../support/bench"

class Purse
  def initialize(coins) = @coins = coins
  def gap(other, n) = taxed(n) + coins - other.coins

  protected def coins = @coins
  private def taxed(n) = n - 1
end

MINE = Purse.new(5)
YOURS = Purse.new(3)

bench_sum "MINE.gap(YOURS, i)"
