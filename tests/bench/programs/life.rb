require_relative "../../support/bench"

class Board
  SIZE = 32

  def initialize = @rows = Array.new(SIZE) { |y| Array.new(SIZE) { |x| yield x, y } }
  def alive?(x, y) = @rows[y % SIZE][x % SIZE]
  def population = @rows.sum { |row| row.count { it } }

  def neighbours(x, y)
    count = 0
    -1.upto(1) { |dy| (-1..1).each { |dx| count += 1 if (dx != 0 || dy != 0) && alive?(x + dx, y + dy) } }
    count
  end

  def step
    Board.new do |x, y|
      case neighbours(x, y)
      when 3 then true
      when 2 then alive?(x, y)
      else false
      end
    end
  end
end

START = Board.new { |x, y| (x * x + y * 7) % 5 < 2 }

bench { START.step.step.population }
