# Builtins that cannot run Ruby code need no frame, unless an argument makes them convert.
require_relative "../../support/steady"

TEXT = "bytes"
POINT = Object.new

class Position
  def to_int
    $seen = frames(caller_locations(0))
    1
  end
end

def byte_at(text, index) = text.getbyte(index)

steady("Kernel#class", vm_frame_push_count: 0) { POINT.class }
steady("String#getbyte", vm_frame_push_count: 0) { TEXT.getbyte(1) }
steady("a Fixnum index") { byte_at(TEXT, 2) }
hot("an index that converts") { [byte_at(TEXT, Position.new), $seen] }

def allocate(n) = [n.to_s, [n], "#{n}!"]

steady("allocation") { allocate(1) }
require "objspace"
ObjectSpace.trace_object_allocations do
  hot("allocation tracing") do
    allocate(2).map { [ObjectSpace.allocation_sourceline(it), ObjectSpace.allocation_method_id(it)] }
  end
end
