require_relative "../../support/bench"

class Scope
  def initialize(values, parent = nil)
    @values = values
    @parent = parent
  end

  def [](name) = @values.fetch(name) { @parent[name] }

  def []=(name, value)
    @values[name] = value
  end
end

Literal = Struct.new(:value) { def run(_) = value }
Variable = Struct.new(:name) { def run(scope) = scope[name] }
Assign = Struct.new(:name, :value) { def run(scope) = scope[name] = value.run(scope) }
Branch = Struct.new(:test, :yes, :no) { def run(scope) = (test.run(scope) ? yes : no).run(scope) }
Sequence = Struct.new(:steps) { def run(scope) = steps.inject(nil) { |_, step| step.run(scope) } }
Repeat = Struct.new(:test, :body) { def run(scope) = (body.run(scope) while test.run(scope)) }
Function = Struct.new(:parameter, :body) { def run(scope) = ->(value) { body.run(Scope.new({ parameter => value }, scope)) } }
Call = Struct.new(:function, :argument) { def run(scope) = function.run(scope).call(argument.run(scope)) }

Binary = Struct.new(:operator, :left, :right) do
  def run(scope)
    a, b = left.run(scope), right.run(scope)
    case operator
    when :+ then a + b
    when :- then a - b
    when :< then a < b
    end
  end
end

NODES = { if: Branch, while: Repeat, call: Call }.freeze

def parse(form)
  case form
  in Integer then Literal.new(form)
  in Symbol then Variable.new(form)
  in [:set, name, value] then Assign.new(name, parse(value))
  in [:function, name, body] then Function.new(name, parse(body))
  in [:do, *steps] then Sequence.new(steps.map { parse(it) })
  in [:+ | :- | :< => operator, a, b] then Binary.new(operator, parse(a), parse(b))
  in [kind, *parts] then NODES.fetch(kind).new(*parts.map { parse(it) })
  end
end

FIBONACCI = [:function, :n, [:if, [:<, :n, 2], :n, [:+, [:call, :fib, [:-, :n, 1]], [:call, :fib, [:-, :n, 2]]]]].freeze
PROGRAM = parse([:do, [:set, :fib, FIBONACCI], [:set, :i, 0], [:set, :sum, 0],
                 [:while, [:<, :i, 14], [:do, [:set, :sum, [:+, :sum, [:call, :fib, :i]]], [:set, :i, [:+, :i, 1]]]],
                 :sum])

bench { PROGRAM.run(Scope.new({})) }
