require_relative "../../support/steady"

class Record
  attr_accessor :tail

  def initialize(padding) = padding.times { instance_variable_set(:"@pad#{it}", it) }
  def read = @value
  def write(value) = @value = value
  def set? = defined?(@value)
  def memo = @memo ||= 7
end

class Growing
  def fill(n)
    @a = @b = @c = @d = @e = @f = @g = @h = @i = @j = @k = @l = n
    @a + @l
  end
end

class Parent
  def initialize = @shared = 1
  def shared = @shared
end

CHILDREN = (1..5).map do |count|
  Class.new(Parent) { class_eval "def initialize; #{Array.new(count) { "@own#{it} = 0;" }.join} super; end" }
end
RECORDS = [0, 1, 2, 5, 20].map { |padding| Record.new(padding).tap { it.write(padding); it.tail = 0 } }
SOME_UNSET = [Record.new(0), Record.new(1), RECORDS[0], RECORDS[4].dup.freeze].freeze

steady("reads") { RECORDS.map { it.read } }
steady("writes") { RECORDS.map { it.write([1]) } }
steady("accessors") { RECORDS.map { it.tail = it.tail * 1 } }
steady("defined?") { SOME_UNSET.map { it.set? } }
steady("unset reads") { SOME_UNSET.map { it.tail } }
steady("transitions") { CHILDREN.map { it.new.shared } }
steady("memoization") { Record.allocate.then { it.memo + it.memo } }
steady("growth") { Growing.new.fill(4) }

# A shape that appears late is learnt for all the sites of a method at once.
class Late
  def initialize = @count = 1
  def remember = @memo ||= 1
  def interrupt = rand(1)
  class_eval "def total = #{Array.new(40) { "@count + interrupt" }.join(" + ")}"
end
late = [Late.new]
Steady.repeat(200) { late.sum(&:total) }
late << Late.new.tap(&:remember)
steady("late shape") { late[0].total + late[1].total }
