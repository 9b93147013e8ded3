require_relative "../../support/outcome"

class Base
  def initialize(name = :base) = @name = name
  def greet(*words, **options) = [@name, words, options, block_given? && yield]
end

class Child < Base
  def greet(word) = super(word, loud: true) { :block }
end

class Relay < Base
  def greet(...) = super(...)
end

def forward(...) = Base.new.greet(...)
def twice = [yield(1), yield(2)]
def first_even(list) = list.each { return it if it.even? }

def count_down(n)
  steps = 0
  steps += 1 until (n -= 1) < 0 || steps > 9
  steps
end

def classify(value, extra)
  case value
  when 1, :one then :literal
  when "two" then :text
  else
    case value
    when *extra then :listed
    else value&.size
    end
  end
end

def shape(value)
  case value
  in [Integer => head, *] then head
  in { name: String => name } then name
  else :unknown
  end
end

def guarded(divisor)
  10 / divisor
rescue ZeroDivisionError
  :rescued
ensure
  @ensured = true
end

hot("sends") { [Child.new(:child).greet(:hi), Relay.new.greet(1, a: 2) { 3 }, forward(4), twice { it * 2 }] }
hot("throw") { [first_even([1, 4]), [1, 2].each { break it }, guarded(5), guarded(0)] }
hot("branches") { [count_down(3), count_down(30)] }
hot("case") { [1, :one, "two", 2.5, nil, "four"].map { classify(it, [Float]) } }
hot("patterns") { [[1, 2], { name: "n" }, 3].map { shape(it) } }
hot("definitions") do
  fresh = Class.new { def plain = :plain }.new
  def fresh.single = :single
  class << fresh
    alias other single
    undef single
  end
  [fresh.plain, fresh.other, fresh.respond_to?(:single)]
end
hot("reopening") { module Reopened; :body; end }
hot("core methods written in Ruby") { [Float("1.5"), 5.zero?, -5.abs, 1.clone, [3, 4].first(1), Time.at(0).to_i] }
hot("a core method that computes a primitive's arguments") { Time.new(2000, 1, 2, in: "UTC").day }
