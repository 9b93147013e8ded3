require_relative "../../support/table"

Table.check <<~RUBY, FIXNUMS, FIXNUMS
  a + b ;; a - b ;; a * b ;; a / b ;; a % b ;; a.div(b) ;; a.modulo(b) ;; a.divmod(b) ;; a.remainder(b) ;; a.fdiv(b)
  a & b ;; a | b ;; a ^ b ;; a.gcd(b) ;; a.ceildiv(b) ;; (a + b) - b ;; (a * b) & 0xffff_ffff ;; (a * b) % 1009
RUBY
Table.check "a + b ;; a - b ;; a * b ;; a / b ;; a % b", FIXNUMS, FLOATS
Table.check "a ** b ;; a.pow(b, 97)", FIXNUMS, operands("exponent", "2; 3", "0; 1; -1; 31; 62; 63; 0.5; nil")
Table.check "a << b ;; a >> b ;; a[b]", FIXNUMS,
            operands("shift", "1; 3; 2", "0; -1; 31; 61; 62; 63; 64; 65; -62; -64; -65; 1.9; nil; ToInt.new(2)")

# Products that overflow, of which only the low bits are kept.
MASK = 0xffff_ffff
WIDE = operands("wide", "2**40 + 5; 2**61 - 3; -(2**45) - 7", "0; -1; 2**62 - 1; -(2**62); 2**62; 1.5")
Table.check <<~RUBY, WIDE, WIDE
  (a * b) & MASK ;; (a * b + 1) & 0xff ;; (a * b + 0x1fff_ffff_ffff_ffff) & 0x1fff_ffff_ffff_ffff ;; (a << 40) & MASK
  (a * b) & 0x3fff_ffff_ffff_ffff ;; (a * b) & -2 ;; (product = a * b) & MASK; product ;; (a * b + a) & MASK
RUBY
