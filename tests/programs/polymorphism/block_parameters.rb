require_relative "../../support/steady"

DOUBLE = proc { it * 2 }
STRICT = ->(n) { n + 1 }

def target = block_given? ? yield(3) : :no_block

# `each` is called by Enumerable's C code, whose block is an ifunc.
class Source
  include Enumerable

  def each(&block) = produce(&block)
  def produce = yield(5)
end

class MixedSource
  include Enumerable

  def each(&block) = produce(&block)
  def produce = block_given? ? yield(6) : :no_block
end

%w[nothing literal procedure symbol].each { eval "def pass_#{it}(&block) = Array.new(1, &block)" }
def call_if_given(&block) = block ? block.call(4) : :no_block
def anonymous(&) = target(&)

def with_default(&block)
  block ||= DOUBLE
  block.call(5)
end

def wrapped(&block)
  inner = block
  block = proc { inner.call(it) + 100 }
  [1].map(&block)
end

steady("nil") { pass_nothing }
steady("iseq") { pass_literal { it + 1 } }
steady("proc") { pass_procedure(&DOUBLE) }
steady("symbol") { pass_symbol(&:succ) }
steady("ifunc") { Source.new.to_a }
steady("anonymous") { [anonymous, anonymous { it * 3 }] }
steady("called") { [call_if_given, call_if_given { it - 1 }, call_if_given(&STRICT)] }
steady("every kind") { MixedSource.new.then { [it.each, it.each { |n| n }, it.each(&DOUBLE), it.each(&:succ), it.to_a] } }
steady("modified") { [with_default, with_default { it }] }
steady("replaced") { wrapped { it + 1 } }

def pass_many(&block) = yield_seven(&block)
def yield_seven = yield(7)
eval "steady('megamorphic') { [#{Array.new(12) { "pass_many { it + #{it} }" }.join(", ")}] }"
