require_relative "../../support/steady"

PAIR = [1, 2].freeze
TRIPLE = proc { it * 3 }
STRICT = ->(a) { [a] }

%w[iseq procedure lambda symbol mixed].each { eval "def to_#{it}_handler = yield(2)" }
def pair = yield(PAIR)
def several = yield(1, 2, 3)
def spread = yield(*PAIR)
def keywords = yield(1, scale: 2)
def nested = [1, 2].map { yield it }

class Counter
  include Enumerable

  def each
    yield 1
    yield 2, 3
  end
end

steady("iseq") { to_iseq_handler { it + 1 } }
steady("proc") { to_procedure_handler(&TRIPLE) }
steady("lambda") { to_lambda_handler(&STRICT) }
steady("symbol") { to_symbol_handler(&:succ) }
steady("ifunc") { Counter.new.to_a }
steady("mixed") { [to_mixed_handler { it }, to_mixed_handler(&TRIPLE), to_mixed_handler(&:pred)] }
steady("destructuring") { [pair { |a, b| b - a }, pair { |a| a }, pair { |a,| a }, pair { |a, *b| [a, b] }] }
steady("too many and too few") { [several { |a| a }, several { |a, b, c, d| [a, b, c, d] }, several { _2 + _1 }] }
steady("splat") { spread { |a, b| a + b } }
steady("keywords") { keywords { |a, scale: 1, offset: 5| a * scale + offset } }
steady("from a block") { nested { it * 2 } }
