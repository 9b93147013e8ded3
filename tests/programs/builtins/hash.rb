require_relative "../../support/table"

HASHES = operands("hash", '{ 1 => 2, a: 3, "a" => 4 }; { a: 1, 2 => 5 }', <<~VALUES)
  {}; { a: nil, nil => false }; { a: 1, 1 => 2 }.freeze; (0..9).to_h { [it, it] }.merge(a: 1); Hash.new(0)
  Hash.new { |hash, key| hash[key] = [key] }; { "a" => 1, 1 => 2 }.compare_by_identity; SubHash[a: 1]
  Class.new(Hash) { def default(key = nil) = [:default, key] }.new; { a: 1 }.tap { def it.[](key) = :singleton }
VALUES

Table.check <<~RUBY, HASHES
  a[:a] ;; a["a"] ;; a[1] ;; a[:absent] ;; a[:a] = 9 ;; a["b"] = 9; a.keys.last.frozen? ;; a[:a] += 1 ;; a[:n] ||= []
  a.fetch(:a) ;; a.fetch("a", 0) ;; a.key?(:a) ;; a.key?("a") ;; a.size ;; a.empty? ;; a.keys ;; a.values ;; a.dup ;; a.to_a
  a.clear ;; a.merge(a: 0) ;; a.merge!(a: 0, [1] => 2, "b" => 3) ;; a.update({}) ;; { z: 0, **a } ;; a == { a: 1 } ;; a.any? { |_, value| value == 1 } ;; a.map { |pair| pair }
  r = []; a.each { |key, value| r << key << value }; r ;; a.each_pair { a[:added] = 1 } ;; a.each_key { a.delete(it) }
  a.transform_values { [it] } ;; a.select { |key, _| key == :a } ;; x = a[:a]; a.delete(:a); [x, a[:a]]
RUBY
Table.check <<~RUBY, HASHES, OBJECTS
  a[b] ;; a[b] = 0 ;; a.fetch(b) ;; a.fetch(b, :none) ;; a.fetch(b) { [it] } ;; a.key?(b) ;; a.delete(b) ;; a.dig(b)
RUBY
Table.check "{ a => 1, 1 => 2 } ;; { key: a } ;; { a => 1 }[a]", OBJECTS

# A small table tells keys apart by one byte of their hash codes, so among many keys some collide as it fills up.
grown = Array.new(600) do |round|
  hash = {}
  12.times do |index|
    hash[index.odd? ? "key#{round}-#{index}" : round * 12 + index] = index
    hash.delete(round * 12 + round % 8) if index == 7
  end
  [hash.size, hash.all? { |key, value| hash[key] == value }, hash.values]
end
p grown.tally
