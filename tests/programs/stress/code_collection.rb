# Compiled code and profiles keep nothing alive, and code never runs on with an object that has died.
class Base
  def price = 1
end

module Discount
  def price = super - 1
end

def price_of(item) = item.price
def twice = yield + yield
def call_it(callable) = callable.call

# Each use leaves the class in some long-lived code or profile: as a receiver, behind `super`, or through a block.
def use_class(version)
  item = Class.new(Base)
  item.class_eval <<~RUBY
    prepend Discount
    SELF = self
    def price = twice { SELF.rate } + call_it(-> { SELF.rate })
    def self.rate = #{version}
  RUBY
  Array.new(200) { price_of(item.new) }.uniq
end

# The thread takes its stack, with any stale word, away with it.
def apart(&) = Thread.new(&).value

p Array.new(12) { |version| apart { use_class(version) }.tap { GC.start } }
GC.start
p Base.subclasses.size <= 2

# New classes take the addresses of dead ones that the code was compiled for.
p Array.new(12) { |version| apart { use_class(version) }.tap { GC.start(immediate_sweep: version.even?) } }

# A frame waits in a fiber while a class that its code knows dies, and another takes its place.
def sum_prices
  total = 0
  while (item = Fiber.yield)
    total += item.price
    item = nil
  end
  total
end

def class_with_price(price) = Class.new(Base) { define_method(:price) { price } }

waiting = Fiber.new { sum_prices }.tap(&:resume)
8.times do |price|
  apart { class_with_price(price).new }.then { |item| 300.times { waiting.resume(item) } }
  2.times { GC.start }
end
p waiting.resume(nil)

# Code that collects in mid-instruction still needs its constant, though the receiver that led to it is gone.
def label_of(maker) = maker.call.label

def labelled_class
  Class.new.tap { it.class_eval("LABEL = +'label'; def label = [Array.new(3, 0), LABEL]") }
end

labels = Array.new(4) do
  classes = [labelled_class] * 100
  maker = -> { classes.pop.new }
  99.times { label_of(maker) }
  GC.stress = true
  label_of(maker).tap { GC.stress = false }
end
GC.start
p labels.uniq
