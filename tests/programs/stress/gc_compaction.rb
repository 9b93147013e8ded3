# Classes, constants, literals and methods that compiled code refers to move while it is running.
require_relative "../../support/chain"

garbage = Array.new(20_000) { +"leaves holes" }
TABLE = { name: +"table", list: [1.5e200, 2**70] }
Shape = Class.new do
  def initialize(size) = @size = size
  def area = @size * @size
  define_method(:label) { "#{TABLE[:name]} #{area}" }
end
garbage.clear

def classify(value)
  case value
  when "text" then :text
  when Shape then value.label
  when /\Ad(yn)/ then $1
  else TABLE[:list]
  end
end

def survey = ["text", Shape.new(3), "dynamic", nil].map { classify(it) } << :"symbol#{TABLE.size}"

def move_everything = GC.verify_compaction_references(expand_heap: true, toward: :empty)

chain = Chain.warm(proc { survey })
move_everything
p survey, chain.run(4)

chain.hook = proc { |index| GC.compact if index == 2 }
p chain.run(5), survey

suspended = Fiber.new { Chain.new(proc { Fiber.yield(it) }).run(3) }
2.times { suspended.resume }
move_everything
p suspended.resume, suspended.resume

GC.auto_compact = true
chain.hook = proc { |index| index % 400 == 0 ? GC.start : survey }
p chain.run(1200), survey

# Invalidation has to find code by objects that have moved.
Shape.prepend(Module.new { def area = super + 1 })
Chain.prepend(Module.new { def weight(index) = -super })
p survey, chain.run(1)
