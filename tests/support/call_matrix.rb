require_relative "outcome"

# Every shape of arguments against every shape of parameters.
module CallMatrix
  # Enough for each site to be compiled at the default threshold.
  CALLS = 35

  # Each parameter list, with the expression that reports what it was bound to.
  PARAMETERS = {
    "" => "", "a" => "a", "a, b" => "a, b", "a = :a" => "a", "a, b = [a], c = :c" => "a, b, c", "*r" => "r",
    "a, *r" => "a, r", "a = :a, *r, z" => "a, r, z", "(a, b), c" => "a, b, c", "k:" => "k",
    "k: :k, j: [k]" => "k, j", "a, k: :k" => "a, k", "**o" => "o", "a = :a, k: :k, **o" => "a, k, o",
    "*r, **o, &b" => "r, o, b&.call(0)", "a, **nil" => "a"
  }.freeze

  ARGUMENTS = [
    "", "1", "1, 2", "1, 2, 3, 4", "PAIR", "PAIR, 3", "CONVERTIBLE", "KEYWORDS", "*EMPTY", "*PAIR", "0, *PAIR, 3",
    "*FLAGGED", "k: 1", "j: 2, k: 1", "1, k: 2", "k: 1, x: 2", "'k' => 1", "**KEYWORDS", "PAIR, **NO_KEYWORDS",
    "*PAIR, **KEYWORDS"
  ].freeze
  BLOCK_ARGUMENTS = ["1, &:succ", "1, &BLOCK"].freeze

  EMPTY = [].freeze
  PAIR = [1, 2].freeze
  KEYWORDS = { k: 5 }.freeze
  NO_KEYWORDS = {}.freeze
  FLAGGED = [1, Hash.ruby2_keywords_hash({ k: 6 })].freeze
  BLOCK = proc { :block }
  CONVERTIBLE = Class.new { def to_ary = [7, 8]; def inspect = "convertible" }.new

  # The block turns parameters, body and arguments into the source of a class body with a method `run`.
  def self.check(arguments = ARGUMENTS + BLOCK_ARGUMENTS)
    PARAMETERS.to_a.product(arguments) do |(parameters, bound), passed|
      site = module_eval("Class.new { #{yield parameters, "[#{bound}]", passed} }", "matrix", 1).new
      hot("(#{passed}) to (#{parameters})", CALLS) { site.run }
    end
  end
end
