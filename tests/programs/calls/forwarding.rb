require_relative "../../support/steady"

def target(a, b = :b, key: :key) = [a, b, key, block_given? && yield]
def all(...) = target(...)
def leading(first, ...) = target(first + 1, ...)
def twice(...) = all(...)
def anonymous(*, **, &) = target(*, **, &)
def named(*arguments, **keywords, &block) = target(*arguments, **keywords, &block)
def to_core(list, ...) = list.first(...)

class Built
  attr_reader :parts

  def initialize(a, key: 0) = @parts = [a, key]
  def self.build(...) = new(...)
end

steady("...") { [all(1), all(1, 2, key: 3), all(1) { :block }] }
steady("a leading parameter") { leading(1, 2) }
steady("through two methods") { twice(1, key: 2) }
steady("anonymous parameters") { [anonymous(1), anonymous(1, 2, key: 3) { :block }] }
steady("named parameters") { named(1, key: 2) }
steady("to a core method") { [to_core([1, 2]), to_core([1, 2], 1)] }
steady("to new") { Built.build(1, key: 2).parts }
