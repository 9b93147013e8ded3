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
