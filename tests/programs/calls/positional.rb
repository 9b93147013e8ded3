require_relative "../../support/steady"

def optional(a, b = a + 1, c = b * 2) = [a, b, c]
def rest(a, *others) = [a, others]
def post(a, b = :b, *middle, y, z) = [a, b, middle, y, z]
def nested((a, b), (c, *d)) = [a, b, c, d]
def many(a, b, c, d, e, f, g, h, i, j, k, l) = [a + b + c + d + e + f, g + h + i + j + k + l]
def recursive(n, total = 0, *) = n == 0 ? total : recursive(n - 1, total + n, :ignored)

steady("optional") { [optional(1), optional(1, 5), optional(1, 5, 9)] }
steady("rest") { [rest(1), rest(1, 2), rest(1, 2, 3, 4)] }
steady("post") { [post(1, 2, 3), post(1, 2, 3, 4), post(1, 2, 3, 4, 5, 6)] }
steady("destructured") { nested([1, 2], [3, 4, 5]) }
steady("twelve arguments") { many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12) }
steady("recursive") { recursive(12) }
