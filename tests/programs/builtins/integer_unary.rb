# Constant operands invite strength reduction and range analysis.
require_relative "../../support/table"

Table.check <<~RUBY, FIXNUMS
  -a ;; +a ;; ~a ;; !a ;; a.abs ;; a.succ ;; a.pred ;; a.even? ;; a.odd? ;; a.zero? ;; a.positive? ;; a.negative?
  a.nonzero? ;; a.to_i ;; a.to_f ;; a.to_s ;; a.to_s(16) ;; a.inspect ;; a.chr ;; a.ord ;; a.size ;; a.bit_length
  a.floor ;; a.ceil ;; a.round ;; a.round(-1) ;; a.integer? ;; Integer.sqrt(a) ;; "<\#{a}>"
  a + 1 ;; a - 1 ;; 0 - a ;; a + 0 ;; a * 0 ;; a * 1 ;; a * -1 ;; a * 2 ;; a * 8 ;; a * a ;; a - a ;; a ** 2 ;; 2 ** (a & 63)
  a / 1 ;; a / -1 ;; a / 2 ;; a / 8 ;; a / -8 ;; a / 7 ;; a / 0 ;; 100 / a ;; a % 1 ;; a % 2 ;; a % 8 ;; a % -8 ;; a % 7 ;; a % 0
  a << 0 ;; a << 1 ;; a << 32 ;; a << 62 ;; a << 64 ;; a << -2 ;; a >> 1 ;; a >> 62 ;; a >> 64 ;; a >> -2 ;; 1 << (a & 63)
  a & 255 ;; a & -2 ;; a | 1 ;; a ^ a ;; a ^ -1 ;; a[0] ;; a[62] ;; a[64] ;; a[-1] ;; a[1, 3]
  (a & 255) * (a & 255) ;; (a >> 1) + (a >> 1) ;; (a >> 1) * 3 ;; (a % 8) - 7 ;; (a | 1) + 1 ;; a.abs >= 0 ;; a + 1 > a
  a > 0 ? a + 1 : a - 1 ;; a < 0 ? -a : a ;; a >= 0 && a < 3 ? [4, 5, 6][a] : [4, 5, 6][a % 5]
  4611686018427387903 + 1 ;; -4611686018427387904 - 1 ;; -4611686018427387904 / -1 ;; -4611686018427387904.abs
  -7 / 2 ;; 7 % -2 ;; 1 / 0 ;; 3037000500 * 3037000500 ;; 1 << 62 ;; -1 >> 70
RUBY
