# Locals move to the heap, where other code can change them.
require_relative "../../support/outcome"

def maybe_keep(keep, &block) = ($kept = block if keep)
def poke = $kept&.binding&.local_variable_set(:count, 0.5)

def counted(keep)
  count = 1
  maybe_keep(keep) { count += 10 }
  count += 1
  $kept&.call
  before = count
  poke
  [before, count * 2]
end

def closures(keep)
  kept = []
  3.times do |n|
    square = n * n
    kept << -> { square += 1 } if keep
    square += 100
  end
  kept.map(&:call)
end

def escaped_binding(keep)
  text = "young"
  scope = binding if keep
  GC.start(full_mark: false) if keep == :collect
  text += " and changed"
  GC.start(full_mark: false) if keep == :collect
  scope ? scope.local_variable_get(:text) : text
end

[false, true, false].each do |keep|
  hot("block #{keep}") { $kept = nil; counted(keep) }
  hot("closures #{keep}") { closures(keep) }
  hot("binding #{keep}") { escaped_binding(keep) }
end
show("write barrier") { escaped_binding(:collect) }
