# Each operator is redefined alone, and then restored.
require_relative "../../support/steady"

OPERATIONS = [
  [Integer, :+, "a + b", 3, 4], [Integer, :-, "a - 1", 3], [Integer, :*, "2 * 3"], [Integer, :/, "a / b", 8, 2],
  [Integer, :%, "a % b", 8, 3], [Integer, :&, "a & b", 6, 3], [Integer, :>>, "a >> b", 6, 1],
  [Integer, :==, "a != b", 1, 2], [Float, :*, "a * b", 1.5, 2.0], [Float, :<, "a < b", 1.5, 2.0],
  [String, :+, "a + b", "a", "b"], [String, :==, "a == b", "a", "b"], [String, :freeze, "'a'.freeze"],
  [String, :-@, "-'a'"], [Symbol, :==, "a == b", :a, :b], [Symbol, :to_s, '"#{a}"', :a], [Integer, :to_s, '"#{a}"', 1],
  [Array, :[], "a[b]", [1], 0], [Array, :length, "a.length", [1]], [Array, :max, "[a, b].max", 1, 2],
  [Array, :include?, "[1, 2].include?(a)", 1], [Hash, :[], "a[b]", { 1 => 2 }, 1], [NilClass, :nil?, "a.nil?", nil],
  [Proc, :call, "-> { 1 }.call"]
].freeze

OPERATIONS.each do |owner, name, expression, *operands|
  site = eval("Class.new { def run(a = nil, b = nil) = #{expression} }").new
  before = Array.new(100) { site.run(*operands) }

  owner.alias_method(:saved, name)
  quietly { owner.define_method(name) { |*| "redefined" } }
  during = Array.new(100) { site.run(*operands) }
  quietly { owner.alias_method(name, :saved) }
  owner.remove_method(:saved)

  p [expression, before.uniq, during.uniq, Array.new(100) { site.run(*operands) }.uniq]
end

def restored(a, b) = a * b + a - b
steady("restored operators are fast again", cfunc_send_count: 0) { restored(5, 3) }
