# Compiled code stores young objects in old ones, during minor and incremental collections.
require_relative "../../support/chain"

class Cell
  attr_accessor :value

  def initialize = @value = nil
  def store(value) = @value = value
end
Slot = Struct.new(:value)

def cell_in_closure
  captured = nil
  [->(value) { captured = value }, -> { captured }]
end

def store_everywhere(holders, n)
  cell, written, array, hash, slot, (setter, _) = holders
  cell.store("ivar #{n}")
  written.value = n * 1e200
  array[0] = "element #{n}"
  array << "pushed #{n}" if array.size < 3
  hash[:key] = "entry #{n}"
  slot.value = "member #{n}"
  setter.call("captured #{n}")
end

def contents((cell, written, array, hash, slot, (_, getter))) = [cell.value, written.value, array, hash, slot, getter.call]

holders = Array.new(200) { [Cell.new, Cell.new, [], {}, Slot.new, cell_in_closure] }
4.times { GC.start }

[{ full_mark: false }, { immediate_mark: false, immediate_sweep: false }].each_with_index do |kind, phase|
  3.times do |round|
    GC.start(**kind)
    holders.each_with_index { |holder, index| store_everywhere(holder, phase + round + index) }
    GC.verify_internal_consistency
    GC.start(full_mark: false)
    Array.new(5000) { "overwrites what was freed" * 1 }
    p contents(holders.last), holders.sum { contents(it).inspect.sum }
  end
end
