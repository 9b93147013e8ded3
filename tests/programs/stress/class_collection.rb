# A class that a warm method has only seen can still be collected, and compaction may move one.
class Base
  def name_length = 4
end

def measure(object) = object.name_length

Thread.new do
  15.times { measure(Base.new) }
  10.times { measure(Class.new(Base).new) }
end.join
# Not in a loop, as code keeps its classes while it runs.
GC.start
GC.start
p Base.subclasses.size < 5

kept = Array.new(3) { |length| Class.new(Base) { define_method(:name_length) { length } }.new }
p Array.new(4) { GC.compact && Array.new(50) { kept.sum { measure(it) } }.uniq }

# A dead class stays in place until it is swept, and compiling must not bring it back.
totals = Array.new(8) do
  reader = eval("->(object) { object.name_length }")
  Thread.new { 15.times { reader.call(Class.new(Base).new) } }.join
  GC.start(immediate_sweep: false)
  total = Array.new(60) { reader.call(kept[1]) }.sum
  GC.verify_internal_consistency
  GC.start
  total + reader.call(Base.new)
end
p totals.uniq

# A constant's cache does not keep alive the lexical scope that it was filled in.
LIMIT = 5
reader = proc { |flag| flag ? LIMIT : 0 }
limits = Array.new(40) do
  Thread.new { Object.new.instance_exec(true, &reader) }.join
  GC.start(immediate_sweep: false)
  limit = Array.new(40) { reader.call(false) }.sum + reader.call(true)
  2.times { GC.start }
  limit
end
p limits.uniq
