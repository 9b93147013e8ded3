require_relative "../../support/table"

Table.check <<~'RUBY', STRINGS
  a.size ;; a.length ;; a.bytesize ;; a.empty? ;; a.to_s ;; a.to_str ;; a.to_sym ;; a.to_i ;; a.to_f ;; a.ord ;; a.dup ;; +a ;; -a
  a.freeze ;; a.frozen? ;; a.b ;; a.encoding ;; a.ascii_only? ;; a.valid_encoding? ;; a.upcase ;; a.downcase ;; a.strip
  a.reverse ;; a.succ ;; a.chars ;; a.bytes ;; a.clear ;; a.hash == a.dup.hash ;; a == "hello" ;; "hello" == a ;; a != ""
  "#{a}" ;; "<#{a}|#{a}>" ;; "é#{a}" ;; :"#{a}!" ;; a << "!" ;; a << a ;; a << "x" * 700; a.size ;; a.split("l") ;; a.sub("l", "L")
  a =~ /l+/; $~&.pre_match ;; a.match?(/^h/) ;; a.start_with?(/h(.)/); $1 ;; r = []; a.each_byte { r << it }; r
  case a when "hello" then 1 when "" then 2 else 3 end ;; a.ascii_only?; a.setbyte(0, 200); a.ascii_only?
  b = a.dup; a.setbyte(0, 72); b ;; n = a.bytesize; a << "é"; [n, a.bytesize, a.size]
RUBY
Table.check <<~RUBY, STRINGS, STRINGS
  a == b ;; a != b ;; a.eql?(b) ;; a === b ;; a <=> b ;; a + b ;; a << b ;; a.concat(b) ;; a.start_with?(b) ;; a.end_with?(b)
  a.include?(b) ;; a.index(b) ;; a.delete_prefix(b) ;; "\#{a}\#{b}"
RUBY
Table.check <<~RUBY, STRINGS, INDICES
  a.getbyte(b) ;; a.setbyte(b, 321) ;; a.byteslice(b) ;; a.byteslice(b, 2) ;; a.byteslice(1, b) ;; a[b] ;; a[b, 2] ;; a[b..]
RUBY
Table.check "a << b ;; a.setbyte(0, b)", STRINGS, operands("byte", "65; 97", "0; 127; 128; 255; 256; -1; 0x110000; 2**64; nil")

BOUNDS = operands("bound", "1; 2", "0; 5; 6; -1; -5; -6; nil")
Table.check "a[b..c] ;; a[b...c]", operands("text", '"hello"', '""; "héllo"'), BOUNDS, BOUNDS
Table.check <<~RUBY, STRINGS
  a[1..] ;; a[..-2] ;; a.chars ;; a.chars.map(&:encoding) ;; String.new(a) ;; s = String.new(a); s << "!"; s ;; String(a).equal?(a)
  s = String.new; s << a.to_s.b
RUBY
Table.check "a.chr", operands("code", "65; 97", "0; 127; 128; 255; 256; -1; 2**64")
