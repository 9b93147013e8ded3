require_relative "../../support/table"

Table.check <<~RUBY, FIXNUMS, FIXNUMS
  a + b ;; a - b ;; a * b ;; a / b ;; a % b ;; a.div(b) ;; a.modulo(b) ;; a.divmod(b) ;; a.remainder(b) ;; a.fdiv(b)
  a & b ;; a | b ;; a ^ b ;; a.gcd(b) ;; a.ceildiv(b) ;; (a + b) - b ;; (a * b) & 0xffff_ffff ;; (a * b) % 1009
RUBY
Table.check "a + b ;; a - b ;; a * b ;; a / b ;; a % b", FIXNUMS, FLOATS
Table.check "a ** b ;; a.pow(b, 97)", FIXNUMS, operands("exponent", "2; 3", "0; 1; -1; 31; 62; 63; 0.5; nil")
Table.check "a << b ;; a >> b ;; a[b]", FIXNUMS,
            operands("shift", "1; 3; 2", "0; -1; 31; 61; 62; 63; 64; 65; -62; -64; -65; 1.9; nil; ToInt.new(2)")
