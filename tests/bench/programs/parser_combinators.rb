require_relative "../../support/bench"

# A parser maps a text and a position to [value, next position], or to nil.
class Parser
  def initialize(&step) = @step = step
  def call(text, at) = @step.call(text, at)
  def |(other) = Parser.new { |text, at| call(text, at) || other.call(text, at) }

  def map
    Parser.new do |text, at|
      value, rest = call(text, at)
      [yield(value), rest] if rest
    end
  end

  def &(other)
    Parser.new do |text, at|
      left, middle = call(text, at)
      right, rest = middle && other.call(text, middle)
      [[left, right], rest] if rest
    end
  end

  def many
    Parser.new do |text, at|
      values = []
      while (found = call(text, at))
        values << found[0]
        at = found[1]
      end
      [values, at]
    end
  end
end

def byte(&test) = Parser.new { |text, at| text.getbyte(at)&.then { [it, at + 1] if test.call(it) } }
def symbol(character) = character.ord.then { |code| byte { it == code } }
def chain(term, sign) = (term & (symbol(sign) & term).many).map { |first, rest| rest.inject(first) { |a, (_, b)| yield a, b } }

DIGIT = byte { it.between?(48, 57) }.map { it - 48 }
NUMBER = (DIGIT & DIGIT.many).map { |first, rest| rest.inject(first) { |number, digit| number * 10 + digit } }
GROUP = (symbol("(") & Parser.new { |text, at| SUM.call(text, at) } & symbol(")")).map { |(_, value), _| value }
SUM = chain(chain(NUMBER | GROUP, "*") { |a, b| a * b % 10_007 }, "+") { |a, b| a + b }
TEXT = Array.new(80) { "#{it * 37}*(#{it}+4*(12+#{it % 7}))" }.join("+")

bench { SUM.call(TEXT, 0) }
