require_relative "../../support/steady"

class Base
  attr_accessor :field

  def explicit(a) = [:base, a]
  def implicit(a, b = 2, *rest, key: 3) = [a, b, rest, key]
  def with_block = yield(1)
  def in_block(a) = a * 2
  def forwarded(a, key: 0) = [a, key]
  def original = :original
  def defined(a) = a + 1
  def self.create = :created
end

class Derived < Base
  def explicit(a) = super(a + 1)
  def with_block = [super, super() { it + 10 }]
  def in_block(a) = [1, 2].map { super(a + it) }
  def forwarded(...) = super
  def field = [super]
  def original = [:derived, super]
  alias renamed original
  define_method(:defined) { |a| super(a) * 2 }
  def self.create = [super]
  def optional = defined?(super) ? super : :none

  def field=(value)
    super(value + 1)
  end

  def implicit(a, b = 5, *rest, key: 6)
    a += 1
    super
  end
end

class Stack < Array
  def push(*items) = super.size
  def first = super()
end

module Traced
  def name = [:traced, super]
end

NAMED = Array.new(4) { |n| Class.new { class_eval "def name = #{n}"; prepend Traced }.new }
OBJECT = Derived.new

steady("explicit") { OBJECT.explicit(1) }
steady("implicit") { [OBJECT.implicit(1), OBJECT.implicit(1, 2, 3, key: 4)] }
steady("blocks") { OBJECT.with_block { it + 1 } }
steady("from a block") { OBJECT.in_block(1) }
steady("forwarding") { OBJECT.forwarded(1, key: 2) }
steady("attributes") { OBJECT.field = 1; OBJECT.field }
steady("aliases") { OBJECT.renamed }
steady("define_method") { OBJECT.defined(1) }
steady("class methods") { Derived.create }
steady("defined?") { OBJECT.optional }
steady("C methods") { Stack.new.then { [it.push(1, 2), it.first] } }
steady("polymorphic") { NAMED.map { it.name } }
