require_relative "../../support/table"

Table.check <<~RUBY, ARRAYS
  a.size ;; a.length ;; a.empty? ;; a.first ;; a.last ;; a[0] ;; a[-1] ;; a[3] ;; a.pop ;; a.shift ;; a.clear ;; a.dup
  a.reverse ;; a.sum ;; a.min ;; a.max ;; a.sort ;; a.compact ;; a.flatten ;; a.uniq ;; a.join(",") ;; a.any? ;; a.count
  a.to_a ;; a.to_ary ;; a.freeze ;; a.frozen? ;; [*a] ;; [0, *a, *a] ;; Array(a) ;; a[a.size - 1] ;; a[a.size] = 9
  x, y = a; [x, y] ;; x, *y, z = a; [x, y, z] ;; n = a.size; a << 1; [n, a.size] ;; x = a[0]; a.shift; [x, a[0]]
  b = a.dup; a[0] = 8; b ;; b = a[1..]; a.pop; a << 9; b ;; 40.times { a << it }; a[39]
RUBY
Table.check <<~RUBY, ARRAYS, INDICES
  a[b] ;; a.at(b) ;; a.fetch(b) ;; a.fetch(b, :none) ;; a.fetch(b) { it } ;; a.dig(b) ;; a[b] = :new ;; a[b] += 1
  a[b, 2] ;; a[1..b] ;; a.first(b) ;; a.last(b) ;; a.take(b) ;; a.drop(b) ;; a.delete_at(b) ;; a.insert(b, 0)
RUBY
Table.check <<~RUBY, ARRAYS, OBJECTS
  a << b ;; a.push(b) ;; a.push(b, b) ;; a.unshift(b) ;; a.include?(b) ;; a.index(b) ;; a.delete(b) ;; a[1] = b ;; a.fill(b)
RUBY
Table.check "a + b ;; a - b ;; a == b ;; a != b ;; a <=> b ;; a.eql?(b) ;; a.concat(b) ;; a.zip(b)", ARRAYS, ARRAYS
Table.check "Array.new(a) ;; Array.new(a, 0) ;; Array.new(a) { it * 2 } ;; [1] * a", INDICES
Table.check "[1, :a, nil].include?(a) ;; [a, 1].include?(1.0) ;; [a, 1].hash == [a, 1].hash ;; [a].pack('C')", OBJECTS

FORMATS = operands("format", '"C*"; "nN"', <<~'VALUES')
  ""; "x"; "X"; "x*X*"; "x3X2c"; "C0"; "C9"; "v2V"; "s>l<q>"; "S*L*"; "Q*"; "n>"; "l!"; "N 2"; "U*"; "C\0"; "C#{"9" * 30}"; nil
VALUES
Table.check "a.pack(b)", operands("numbers", "[1, 2, 3]", "[]; [-1, 2**62 - 1, 256]; [1, 2**64, 3]; [1.5, nil]; [7] * 700"), FORMATS

BOUNDS = operands("bound", "1; 2", "0; 3; 4; -1; -3; -4; nil; 1.5; 2**62 - 1; -(2**62)")
Table.check "a[b..c] ;; a[b...c]", operands("list", "[3, 1, 2]", "[]"), BOUNDS, BOUNDS
Table.check "a[b..] ;; a[..b] ;; a[...b] ;; a.take(b) ;; a.first(b)", ARRAYS, INDICES
Table.check "a[1..] ;; a[0..-2] ;; a.any? ;; a[0, 1].map { nil }.any?", ARRAYS
Table.check "a + b ;; a.zip(b) ;; a <=> b ;; a == b", ARRAYS, ARRAYS
Table.check "Array.new(a) ;; Array.new(a, 1.5) ;; r = Array.new(a, []); r[0].equal?(r[-1])", INDICES
Table.check "Array.new(a, :x).tally", operands("size", "3; 5", "78; 79; 5000")
