require_relative "outcome"

# Gives each expression its own method, compiles it for ordinary operands, and then feeds it edge values.
module Table
  WARM_UP_CALLS = 40
  PARAMETERS = %w[a b c].freeze

  # Values of one type. Each is made anew for each call, because an expression may modify its operands.
  class Operands
    attr_reader :name, :ordinary, :edges

    # The values are Ruby source, which also serves to name them in the output.
    def initialize(name, ordinary, edges)
      @name = name
      @ordinary, @edges = [ordinary, edges].map { |sources| sources.map { [it, Table.module_eval("-> { #{it} }")] } }
    end
  end

  # An object that is good for one implicit conversion and nothing else.
  class Convertible
    def initialize(value) = @value = value
    def inspect = "convertible"
    alias to_s inspect
  end

  class ToInt < Convertible
    def to_int = @value
  end

  class ToStr < Convertible
    def to_str = @value
  end

  class ToAry < Convertible
    def to_ary = @value
  end

  class Coercing < Convertible
    def coerce(other) = [other, @value]
  end

  # Claims to be its value, in comparisons and as a hash key.
  class Impostor < Convertible
    def hash = @value.hash
    def ==(other) = @value == other
    alias eql? ==
  end

  class SubArray < Array; end
  class SubHash < Hash; end
  class SubString < String; end

  @sites = 0

  class << self
    # Checks each line of `expressions`, which name their operands a, b and c, on every combination of edge values.
    def check(expressions, *operands)
      expressions.split(/\s*(?:\n|;;)\s*/).each do |expression|
        site = define_site(expression, operands.size)
        WARM_UP_CALLS.times { |call| attempt(site, operands.map { it.ordinary[call % it.ordinary.size] }) }
        heading = "#{expression} (#{operands.map(&:name).join(", ")})"
        first, *others = operands.map { it.ordinary.first(1) + it.edges }
        first.product(*others) { puts "#{heading} on #{it.map(&:first).join(", ")}: #{report(attempt(site, it))}" }
      end
    end

    private

    # The uses of the result give away a compiler that is wrong about its type. `a` shows any change to the receiver.
    def define_site(expression, arity)
      name = :"site#{@sites += 1}"
      singleton_class.class_eval <<~RUBY, "table", 1
        def #{name}(#{PARAMETERS.first(arity).join(", ")})
          result = (#{expression})
          [result, result.class, result ? 1 : 0, a]
        end
      RUBY
      name
    end

    def attempt(site, operands)
      __send__(site, *operands.map { |_source, maker| maker.call })
    rescue StandardError => error
      error
    end

    def report(result)
      encoding = " #{result[0].encoding} #{result[0].valid_encoding?}" if result in [String, *]
      "#{describe(result)}#{encoding}"
    end
  end
end

def operands(name, ordinary, edges) = Table::Operands.new(name, *[ordinary, edges].map { it.split(/\s*(?:\n|;)\s*/) })

FIXNUMS = operands("fixnum", "7; 12; 3", "0; 1; -1; -7; 2**31; 2**62 - 1; -(2**62); 2**62; 2.5; nil; Coercing.new(3)")
INDICES = operands("index", "1; 0; 2", "0; -1; 3; -4; 99; -99; 2**64; 1.9; nil; ToInt.new(1)")
FLOATS = operands("float", "1.5; 0.25; 7.0", <<~VALUES)
  0.0; -0.0; -2.5; Float::NAN; Float::INFINITY; -Float::INFINITY; 5e-324; 1.7e308; 1.727233711018889e-77; 2.0**62; 3
VALUES
STRINGS = operands("string", '+"hello"; +"help me"', <<~'VALUES')
  +""; "hello".freeze; +"héllo"; +"h\xFFl"; "h\xE9".b; "hello".encode("UTF-16LE"); ("hello" * 150)[690..]
  SubString.new("hello"); ToStr.new("hello"); :hello
VALUES
ARRAYS = operands("array", "[3, 1, 2]; [5, 4, 6, 7]", <<~VALUES)
  []; [nil]; [3, 1, 2].freeze; Array.new(90) { it }[78..]; [1.5, 2**62 - 1, 1]; SubArray[3, 1, 2]; ToAry.new([1, 2])
VALUES
OBJECTS = operands("object", "1; 2; 3", 'nil; false; 1.0; Float::NAN; 2**64; :a; +"a"; [1]; Impostor.new(1)')
