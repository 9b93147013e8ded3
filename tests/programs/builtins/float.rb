require_relative "../../support/table"

BINARY = <<~RUBY
  a + b ;; a - b ;; a * b ;; a / b ;; a % b ;; a < b ;; a <= b ;; a > b ;; a >= b ;; a == b ;; a != b ;; a <=> b
RUBY

Table.check BINARY, FLOATS, FLOATS
Table.check BINARY, FLOATS, FIXNUMS
Table.check <<~RUBY, FLOATS, FLOATS
  a ** b ;; a.eql?(b) ;; a.divmod(b) ;; [a, b].max ;; [a, b].min ;; a * b + a ;; a < b ? 1 : 2 ;; !(a >= b)
RUBY
Table.check <<~RUBY, FLOATS
  -a ;; a.abs ;; a.to_i ;; a.to_f ;; a.to_s ;; a.floor ;; a.ceil ;; a.round ;; a.round(1) ;; a.truncate ;; (-a).to_i
  a.nan? ;; a.finite? ;; a.infinite? ;; a.zero? ;; a.positive? ;; a.negative? ;; a == a ;; a != a ;; a - a
  a + 0.0 ;; a + 0 ;; 0.0 - a ;; a * 0.0 ;; a * 1.0 ;; a * 2 ;; a / 2.0 ;; a / 3.0 ;; a / 0 ;; a ** 2 ;; a ** 0.5
  Float(a) ;; Integer(a) ;; [a, a].sum ;; [a * 1.0].include?(a) ;; a == 4611686018427387903 ;; a > 4611686018427387903
  case a when 0 then :zero when 3 then :three when 1.5 then :half else :other end
RUBY
