require_relative "../../support/table"

FUNCTIONS = %w[sqrt cbrt sin cos tan asin acos atan tanh exp log log2 log10].map { "Math.#{it}(a)" }.join("\n")

Table.check FUNCTIONS, FLOATS
Table.check FUNCTIONS, FIXNUMS
Table.check "Math.sqrt(a * a) + Math::PI ;; Object.new.extend(Math).instance_eval { sqrt(a) }", FLOATS
Table.check "Math.atan2(a, b) ;; Math.hypot(a, b) ;; Math.log(a, b)", FLOATS, FLOATS
