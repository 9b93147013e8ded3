require_relative "../../support/steady"

OPTIONS = { width: 2, height: 3 }.freeze
NONE = {}.freeze

def required(width:, height:) = [width, height]
def optional(width: 1, height: width * 2, depth: []) = [width, height, depth]
def rest(width: 0, **others) = [width, others]
def positional(options) = options
def refusing(a, **nil) = a
def recursive(n:, total: 0) = n == 0 ? total : recursive(total: total + n, n: n - 1)

def changing(**options)
  options[:changed] = true
  options
end

steady("required") { [required(width: 1, height: 2), required(height: 1, width: 2)] }
steady("optional") { [optional, optional(width: 4), optional(depth: 0, height: 1)] }
steady("rest") { [rest, rest(width: 1), rest(other: 2, width: 1)] }
steady("into a hash") { positional(width: 1) }
steady("splat") { [required(**OPTIONS), optional(depth: 1, **OPTIONS), rest(**OPTIONS)] }
steady("empty splat") { [optional(**NONE), optional(**nil), refusing(1, **NONE)] }
steady("the splat is copied") { [changing(**OPTIONS), OPTIONS] }
steady("recursive") { recursive(n: 12) }

# A rest parameter copies even an empty Hash, with its default and its way of comparing.
def only_rest(**rest) = [rest[:absent], rest.compare_by_identity?]
def named_and_rest(name: 1, **rest) = [name, rest[:absent], rest.compare_by_identity?]
ruby2_keywords def relay(*arguments) = only_rest(*arguments)
def splatted(hash) = [only_rest(**hash), named_and_rest(**hash), relay(**hash), only_rest(*[Hash.ruby2_keywords_hash(hash)])]
[{}, Hash.new(0), Hash.new { |_, key| key }, {}.compare_by_identity, Hash.new(0).update(name: 2)].each do |hash|
  hot("splat with default") { splatted(hash) }
end
