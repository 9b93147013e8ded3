require_relative "../../support/steady"

LOOSE = proc { |a, b = :b| [a, b] }
STRICT = ->(a, scale: 2) { a * scale }
EARLY = ->(n) { return :early if n > 0; :late }
STEPS = [->(n) { n + 1 }, ->(n) { n * 2 }, proc { it - 3 }].freeze

def counter
  count = 0
  [-> { count += 1 }, -> { count }]
end

def adder(amount) = ->(n) { n + amount }

class Generated
  factor = 3
  define_method(:plain) { |a| a * factor }
  define_method(:flexible) { |a, b = 2, *rest, key: 4| [a, b, rest, key] }
  define_method(:returning) { |a| return :early if a; :late }
  define_method(:calling) { |&block| block.call(1) }
  define_singleton_method(:single) { name }
end
OBJECT = Generated.new

steady("Proc#call") { [LOOSE.call(1), LOOSE.call([1, 2]), LOOSE.call(1, 2, 3)] }
steady("other spellings") { [STRICT.(1), STRICT[2], STRICT.yield(3), STRICT === 4] }
steady("lambda keywords") { STRICT.call(2, scale: 5) }
steady("lambda return") { [EARLY.call(1), EARLY.call(0)] }
steady("several procs at one site") { STEPS.inject(1) { |value, step| step.call(value) } }
steady("fresh closures") { adder(2).call(3) }
steady("shared variables") { counter.then { |increment, read| increment.call; increment.call; read.call } }
steady("define_method") { [OBJECT.plain(2), OBJECT.flexible(1), OBJECT.flexible(1, 2, 3, key: 0), Generated.single] }
steady("define_method control") { [OBJECT.returning(true), OBJECT.returning(false), OBJECT.calling { it + 1 }] }
