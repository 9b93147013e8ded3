# Objects that compiled code allocates have the interpreter's file, line and method.
require "objspace"
require_relative "../../support/chain"

def vector(n) = Chain::Vector.new(n, n)
def array(n) = [n, n]
def hash_table(n) = { n => n }
def string(n) = "n is #{n}"
def joined(n) = "a" + n.to_s
def range(n) = (n..n + 1)
def closure(n) = -> { n }
def big_integer(n) = n + 2**62
def rest(*values) = values
def mapped(n) = [n].map { [it] }

def allocate(n)
  [
    vector(n), array(n), hash_table(n), string(n), joined(n),
    range(n), closure(n), big_integer(n), rest(n, n), mapped(n), mapped(n).first
  ]
end

def origin(object)
  file = ObjectSpace.allocation_sourcefile(object)
  place = "#{file && File.basename(file)}:#{ObjectSpace.allocation_sourceline(object)}"
  "#{object.class} #{place} #{ObjectSpace.allocation_class_path(object)}##{ObjectSpace.allocation_method_id(object)}"
end

300.times { allocate(it) }
ObjectSpace.trace_object_allocations do
  puts Array.new(200) { allocate(it) }.flatten(1).map { origin(it) }.tally.map { it.join(" x") }
end

# A stale record could describe a new object at the same address.
ObjectSpace.trace_object_allocations_clear
kept = []
chain = Chain.warm(proc { allocate(it) })
chain.hook = proc do |index|
  ObjectSpace.trace_object_allocations_start if index == 2
  kept << vector(index)
end
kept << chain.run(4) << chain.middle(1, +"")
ObjectSpace.trace_object_allocations_stop
puts kept.map { origin(it) }
