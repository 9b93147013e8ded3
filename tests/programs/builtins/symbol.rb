require_relative "../../support/table"

SYMBOLS = operands("symbol", ":size; :to_s", ':""; :+; :"é"; "made#{6 * 7}".to_sym; +"size"; nil; 1')

Table.check <<~'RUBY', SYMBOLS
  a.to_s ;; a.name ;; a.name.frozen? ;; a.to_sym ;; a.size ;; a.empty? ;; a.inspect ;; a[0] ;; a.to_proc.call([1]) ;; "#{a}"
  a.start_with?("s") ;; a.end_with?("e") ;; [[1]].map(&a) ;; [1].respond_to?(a) ;; [1].send(a) ;; { made42: 1 }[a]
  case a when :size then 1 when :made42 then 2 when nil then 3 else 4 end
RUBY
Table.check "a == b ;; a != b ;; a === b ;; a <=> b ;; a.equal?(b) ;; a.eql?(b)", SYMBOLS, SYMBOLS
