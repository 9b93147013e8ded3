# Endless recursion raises SystemStackError on each kind of stack, and the program carries on.
require_relative "../../support/chain"

class Recursion
  attr_reader :entered, :left

  def initialize = @entered = @left = 0
  def direct(n) = n == 0 ? 0 : direct(n - 1) + 1
  def ping(n) = n == 0 ? 0 : pong(n - 1) + 1
  def pong(n) = ping(n)
  def through_block(n) = n == 0 ? 0 : 1.times { through_block(n - 1) }
  def with_arguments(n, *rest, key: 1.5) = n == 0 ? 0 : with_arguments(n - 1, *rest, key: key * 1.0)
  define_method(:as_block) { |n| n == 0 ? 0 : as_block(n - 1) + 1 }

  def with_ensure(n)
    entered = (@entered += 1)
    with_ensure(n - 1) unless n == 0
  ensure
    @left += 1 if entered
  end
end
FORMS = %i[direct ping through_block with_arguments as_block with_ensure].freeze

def overflow(form)
  recursion = Recursion.new
  recursion.send(form, -1)
rescue SystemStackError => error
  [form, error.message, recursion.entered == recursion.left, recursion.send(form, 10)]
end

def overflow_each = FORMS.map { overflow(it) } << Chain.new(proc { overflow(:direct) if it == 2 }).run(4)

Chain.warm
FORMS.each { |form| 50.times { Recursion.new.send(form, 5) } }
p overflow_each
p Thread.new { overflow_each }.value
p Fiber.new { overflow_each }.resume
p Thread.new { Fiber.new { overflow_each }.resume }.value
