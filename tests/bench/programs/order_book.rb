require_relative "../../support/bench"

Order = Struct.new(:side, :price, :quantity)

module Observable
  def on(event, &handler) = (handlers[event] ||= []) << handler

  private

  def handlers = @handlers ||= {}
  def emit(event, **details) = handlers[event]&.each { it.call(**details) }
end

# The orders of one side, best last.
class Side
  def initialize = @orders = []
  def add(order) = @orders.insert(@orders.bsearch_index { !better?(order.price, it.price) } || @orders.size, order)

  def fill(order)
    while order.quantity > 0 && (best = @orders.last) && !better?(order.price, best.price)
      quantity = [order.quantity, best.quantity].min
      order.quantity -= quantity
      @orders.pop if (best.quantity -= quantity).zero?
      yield best.price, quantity
    end
  end
end

class Bids < Side
  def better?(a, b) = a > b
end

class Asks < Side
  def better?(a, b) = a < b
end

class Book
  include Observable

  def initialize = @sides = { buy: Bids.new, sell: Asks.new }

  def submit(order)
    @sides[order.side == :buy ? :sell : :buy].fill(order) { |price, quantity| emit(:trade, price:, quantity:) }
    @sides[order.side].add(order) if order.quantity.positive?
  end
end

bench do
  book = Book.new
  volume = value = 0
  book.on(:trade) { |quantity:, **| volume += quantity }
  book.on(:trade) { |price:, quantity:| value += price * quantity }
  2000.times { book.submit(Order.new(it % 3 == 0 ? :buy : :sell, 90 + it * 7 % 23, 1 + it * 13 % 9)) }
  [volume, value]
end
