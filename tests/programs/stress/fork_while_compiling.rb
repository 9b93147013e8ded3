# Each fork comes right after many methods have become hot, so that the compiler is likely to be at work.
require_relative "../../support/chain"

$stdout.sync = true

def new_methods(seed)
  source = Array.new(25) do |index|
    "def m#{index}(n) = [n, #{seed}, #{index}].sum { it.even? ? it * 3 : Chain.new.weight(it) }"
  end
  Class.new { class_eval(source.join("\n")) }.new
end

def exercise(object) = 25.times.sum { |index| 35.times.sum { object.send(:"m#{index}", it) } }

6.times do |seed|
  object = new_methods(seed)
  expected = exercise(object)
  child = fork do
    p [exercise(object) == expected, exercise(new_methods(seed + 100))]
    # The way out has to work without the parent's compiler thread, with and without exit handlers.
    exit!(0) if seed.odd?
  end
  p expected, Process.wait2(child).last.exitstatus
end
