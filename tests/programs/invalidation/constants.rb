require_relative "../../support/outcome"

SIZE = 1

module Defaults; end

module Outer
  class Inner
    include Defaults

    def self.size = SIZE * 2
  end
end

def probe = [outcome { Outer::Inner.size }, outcome { Outer::Inner::SIZE }, defined?(Outer::SIZE)]

def change(label, &)
  quietly(&)
  hot(label) { probe }
end

change("at first") {}
change("set again") { Object.const_set(:SIZE, 2.5) }
change("shadowed by an ancestor") { Defaults.const_set(:SIZE, 3) }
change("shadowed by an inclusion") { Outer::Inner.include(Module.new { const_set(:SIZE, 4) }) }
change("shadowed lexically") { Outer.const_set(:SIZE, "five") }
change("shadowed in the class") { Outer::Inner.const_set(:SIZE, [6]) }
change("made private") { Outer::Inner.private_constant(:SIZE) }
change("removed") { Outer::Inner.send(:remove_const, :SIZE) }

misses = 0
Outer.define_singleton_method(:const_missing) { |_| misses += 1 }
100.times { Outer::ABSENT }
p misses

STEP = 1
total = 0
300.times do |n|
  total += STEP
  quietly { Object.const_set(:STEP, 1000) } if n == 250
end
p total
