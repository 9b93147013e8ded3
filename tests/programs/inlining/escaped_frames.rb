# Frames whose locals live in their environment, inlined into loops.
require_relative "../../support/outcome"

def first_match(lists, &block)
  lists.each do |list|
    list.each do |item|
      return [binding.local_variable_get(:item), block&.arity] if item > 2
    end
  end
  nil
end

hot("a new environment for each turn") { first_match([[1, 2], [], [0, 3]]) { 1 } }

class Body
  define_method(:given?) { block_given? }
end

hot("a class body has no block") { [Body.new.given?, Body.new.given? {}] }

class Scoped
  NAME = :scoped
end

READER = proc { Scoped.new.singleton_class.class_eval("proc { NAME }").call }
hot("a constant's scope may die") { READER.call.tap { GC.start(full_mark: false) } }
