# Objects that were never allocated are rebuilt, with their identity, when something needs them.
require_relative "../../support/outcome"

class Vector
  attr_accessor :x, :y

  def initialize(x, y)
    @x = x
    @y = y
  end

  def +(other) = Vector.new(x + other.x, y + other.y)
end

def gather(*items, **options) = [items, options]

CASES = {
  object: "v = Vector.new(n, 1.5) + Vector.new(1, n); SURPRISE; v.x * v.y",
  changed: "v = Vector.new(n, 0); v.y = 2.5; SURPRISE; v.x = 7; [v.x, v.y]",
  aliased: "v = Vector.new(n, 0); w = v; SURPRISE; w.x = 9; [v.x, v.equal?(w)]",
  nested: "inner = [n]; v = Vector.new(inner, inner); SURPRISE; v.x << 1; v.y",
  cyclic: "v = Vector.new(n, nil); v.y = v; SURPRISE; v.y.y.equal?(v)",
  array: "v = [n, n * 0.5]; a, b = v; SURPRISE; a + b + v.size",
  range: "v = (1..n); SURPRISE; [v.end, v.frozen?]",
  arguments: "v, options = gather(n, 2, key: n); SURPRISE; v[0] + options[:key]",
  merged: "v = n.odd? ? Vector.new(1, n) : Vector.new(n, 2); SURPRISE; v.x - v.y",
  loop: "v = Vector.new(0, 0.0); 3.times { v += Vector.new(it, 0.5); SURPRISE if it == 1 }; [v.x, v.y]",
  branch: "v = Vector.new(n, 0); SURPRISE; $kept = v if n.odd?; extra + 2; v.x += 1; $kept.equal?(v)",
  one_way: "v = [n]; w = Vector.new(v, v); SURPRISE; if n.odd? then $kept = w; extra + 2; w.x.equal?(v) else v[0] end",
  either: "v = Vector.new(n, 0); v.y = n if n.even?; SURPRISE; $kept = v",
  frozen: "v = Vector.new(n, 0).freeze; SURPRISE; v.frozen?"
}.freeze

SURPRISES = {
  exit: "extra + 1",
  leak: "($leaked = v if extra != 0)",
  rescue: "(10 / (extra == 0 ? 1 : 0) rescue $leaked = v)",
  gc: "(GC.start(full_mark: false) if extra != 0)"
}.freeze

CASES.to_a.product(SURPRISES.to_a) do |(name, body), (kind, surprise)|
  object = eval("Class.new { def run(n, extra) = (#{body.sub("SURPRISE", surprise)}) }", nil, "escape").new
  60.times { object.run(it, 0) }
  $leaked = nil
  show("#{name}, #{kind}") { [object.run(5, 0.5), $leaked] }
end
