require_relative "../../support/steady"

LIST = [1, 2, 3, 4].freeze
TABLE = { a: 1, b: 2 }.freeze

def pairs
  yield 1
  yield 2
  :finished
end

def return_from_block = LIST.each { return it if it > 2 }
def return_from_two_blocks = LIST.each { |a| LIST.each { |b| return [a, b] if a * b == 6 } }
def return_through_c = TABLE.each { |key, value| return key if value == 2 }

def redo_once
  tries = 0
  LIST.map do |n|
    tries += 1
    redo if tries == 2
    n * tries
  end
end

def nested_while
  found = []
  i = 0
  while (i += 1) < 5
    next if i == 2
    j = 0
    found << (while true do break j * i if (j += 1) == i end)
  end
  found
end

steady("next") { LIST.map { next 0 if it.even?; it } }
steady("break") { [LIST.each { break it * 10 if it == 2 }, pairs { break :early if it == 2 }] }
steady("break through C") { [TABLE.each { |key, _| break key }, :after] }
steady("return") { [return_from_block, return_from_two_blocks] }
steady("return through C") { [return_through_c, :after] }
steady("redo") { redo_once }
steady("while") { nested_while }
steady("loop") { n = 0; loop { break n if (n += 1) == 5 } }
steady("catch") { [catch(:done) { LIST.each { throw :done, it if it == 3 } }, :after] }

def orphan_return = proc { return 1 }
def capture(&block) = block

hot("return without a method") { orphan_return.call }
hot("break without a call") { capture { break 1 }.call }
hot("break in a lambda") { -> { LIST.each { break }; break :lambda }.call }
hot("uncaught throw") { throw :nowhere }
hot("StopIteration") { source = LIST.each; loop { source.next } }
