require_relative "../../support/outcome"

Cell = Struct.new(:value)

def destructure(list)
  a, b = list
  c, *d = list
  *e, f = list
  g, (h, *i), j = list
  [a, b, c, d, e, f, g, h, i, j]
end

def rotate(a, b, c)
  a, b = b, a
  a, b, c = c, a, b
  [a, b, c]
end

def assign(cell, list, more)
  cell.value ||= 1
  cell.value &&= cell.value + 1
  list[0] += 5
  list[*more] ||= 7
  cell.value, list[1] = list[0], cell.value
  result = (list[2] = cell&.value)
  list[*more, 1] = 8
  [cell, list, result]
end

def defaults(a = 1, b = a + 1, key: b * 2, other: key + 1) = [a, b, key, other]

hot("destructuring") { [[], [1], [1, [2, 3, 4], 5, 6], 7, nil].map { destructure(it) } }
hot("swaps") { rotate(1, 2, 3) }
hot("operator assignment") { assign(Cell.new, [1], [4]) }
hot("defaults") { [defaults, defaults(5), defaults(5, 1, other: 0), defaults(key: 0)] }
