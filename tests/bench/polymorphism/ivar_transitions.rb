require_relative "../../support/bench"

class Node
  attr_reader :right

  def initialize(n)
    @left = n
    @right = n + 1
  end
end

KINDS = Array.new(5) { |k| Class.new(Node) { class_eval "def initialize(n) = (@own#{k} = n; super)" } }

bench_sum "KINDS[i % 5].new(i).right", rounds: 10_000
