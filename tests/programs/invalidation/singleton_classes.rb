require_relative "../../support/outcome"

class Door
  def state = :closed
end

def inspect_twice(object)
  before = object.state
  yield object
  [before, object.state]
end

def measure(text, list)
  before = [text.size, list[0]]
  yield text, list
  before + [text.size, list[0]]
end

def visit(change) = inspect_twice(Door.new) { |door| def door.state = :open if change }

def visit_core(change)
  measure(+"abc", [1]) do |text, list|
    next unless change
    def text.size = :long
    list.extend(Module.new { def [](_) = :extended })
  end
end

[false, true, false].each do |change|
  hot("object #{change}") { visit(change) }
  hot("core objects #{change}") { visit_core(change) }
end
