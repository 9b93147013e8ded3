require_relative "../../support/outcome"

LIMIT = 3
$total = 0

class Meter
  @@readings = 0
  UNIT = :volt

  def tick = @@readings = (@@readings + 1) % 1
  def store(value) = @value = value
  def state = [defined?(@value), @value, defined?(@@readings), defined?(UNIT), defined?(missing), defined?(yield)]
end

def nested(seed)
  outer = seed
  [1].each do |one|
    middle = outer + one
    [2].each do |two|
      outer += middle
      middle += two
    end
    outer *= middle
  end
  outer
end

def proxied(&block) = block.call(1)
def captured(&block) = [block.arity, block.lambda?]

def replaced(&block)
  block = -> { :replacement }
  block.call
end

def groups(text) = text =~ /(\w)(\d)?/ && [$1, $2, $&, $`, $', $+, $~[0]]
def between(values) = values.select { |n| true if (n == 2)..(n == 4) }
def lookup(scope) = scope::UNIT

hot("locals") { nested(5) }
hot("block parameters") { [proxied { it + 1 }, captured { |a, b| [a, b] }, replaced { :original }] }
hot("back references") { [groups("-a1-"), groups("b"), groups("")] }
hot("flip-flop") { between([1, 2, 3, 4, 5]) }
hot("instance and class variables") { Meter.new.then { [it.state, it.store(2), it.tick, it.state] } }
hot("constants") { [LIMIT, ::LIMIT, Meter::UNIT, lookup(Meter)] }
hot("missing constant") { lookup(Comparable) }
hot("set constant") { Module.new.then { |scope| (scope::FRESH = 1) + scope::FRESH } }
hot("globals") { $total += 1; $total > 0 }
trace_var(:$total) { |value| $total = -1 if value > 0 }
hot("traced global") { $total = 5; $total }
