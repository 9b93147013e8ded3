# What C methods read from, and write to, the frame of their caller.
require_relative "../../support/outcome"

def matched(text) = text.match(/(\d+)/) && $1
def inner_match = "inner" =~ /inn/

def own_match
  "outer" =~ /out/
  inner_match
  $&
end

def match_in_block(words)
  words.each { it =~ /(.)\z/ }
  $1
end

def given = block_given?
def given_in_block = [1].map { block_given? }
def named = [__method__, __callee__]
alias renamed named

def locals(a)
  b = a + 1
  [b, local_variables, binding.local_variable_get(:b), eval("a + b")]
end

def assigned_by_eval(code)
  value = 1
  [1].each { eval(code) }
  value + 1
end

hot("$~") { [matched("a12"), matched("none"), own_match, match_in_block(%w[ab cd]), $~] }
hot("gsub") { "a1b2".gsub(/\d/) { $&.succ + matched("7") } }
hot("block_given?") { [given, given {}, given_in_block, given_in_block {}] }
hot("__method__") { [named, renamed] }
hot("locals") { locals(1) }
hot("eval") { [assigned_by_eval("nil"), assigned_by_eval("value = 0.5")] }
