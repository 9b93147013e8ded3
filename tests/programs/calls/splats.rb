require_relative "../../support/steady"

PAIR = [1, 2].freeze
LISTS = [[1], [1, 2], [1, 2, 3]].freeze

def two(a, b) = a - b
def flexible(a, b = :b, c = :c) = [a, b, c]
def gather(*all) = all << :added
def keyed(a, b, scale: 1) = (a + b) * scale
ruby2_keywords def relay(*arguments) = keyed(*arguments)

steady("fixed length") { two(*PAIR) }
steady("with other arguments") { [flexible(0, *PAIR), flexible(*PAIR, 3), gather(*PAIR, *PAIR)] }
steady("varying length") { LISTS.map { flexible(*it) } }
steady("into a rest parameter") { LISTS.map { gather(*it) } + LISTS }
steady("with keywords") { keyed(*PAIR, scale: 2) }
steady("nil and scalars") { [gather(*nil), gather(*1)] }
steady("ruby2_keywords") { [relay(1, 2), relay(1, 2, scale: 3)] }
steady("into a C method") { [[].push(*PAIR), "abcd".slice(*PAIR)] }
