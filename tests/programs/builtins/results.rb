# What a builtin returns must also be as fresh, as frozen and as encoded as the interpreter's result.
require_relative "../../support/table"

def traits(value) = [value, value.frozen?, value.class, (value.encoding if value.is_a?(String))]

TEXTS = operands("text", '+"Hello "; +" help me"', <<~'VALUES')
  +""; +" \0\t a\v\0"; +"  "; +"É "; "Ab".b; "Ab".encode("US-ASCII"); "Ab".encode("EUC-JP"); "\xFF".b; "Ab" * 400; "x".freeze
VALUES
Table.check <<~'RUBY', TEXTS
  traits(a.downcase) ;; traits(a.upcase) ;; traits(a.strip) ;; traits(a[0]) ;; traits(a[-2, 9]) ;; traits(a.byteslice(1, 2))
  traits(a.dup) ;; traits(+a) ;; traits(-a) ;; traits("#{a}") ;; traits("#{a}#{-12}") ;; traits(a + "") ;; traits("" + a)
  a == nil ;; a == :a ;; a == 1 ;; a << 200; a.ascii_only? ;; a.ascii_only?; a << "é"; a.ascii_only? ;; traits(+"literal")
RUBY
Table.check <<~'RUBY', TEXTS, TEXTS
  a.casecmp(b) ;; traits(a + b) ;; traits([a, b].join) ;; traits([a, a].join(b)) ;; traits("#{a}#{b}") ;; [a].include?(b)
  a << b; [a.ascii_only?, a.valid_encoding?] ;; { a => 1 }[b] ;; h = { "k" => 0 }; h[a] = 1; h[b] = 2; a << "!"; h
RUBY
Table.check 'traits(a.to_s) ;; traits("#{a}") ;; traits("#{a}#{a}") ;; a == nil ;; [a, 1].join', FIXNUMS

class Copied
  attr_accessor :a, :b

  def initialize = @a = 1
  def inspect = "copied #{instance_variables}"
end

ORIGINALS = operands("original", "[1, 2]; { a: 1 }; Copied.new", <<~VALUES)
  [1].freeze; [*1..99]; [1].tap { it.instance_variable_set(:@a, 1) }; { a: 1 }.freeze; Hash.new(3); { a: 1 }.compare_by_identity
  Hash.ruby2_keywords_hash({ a: 1 }); (1..9).to_h { [it, it] }; Copied.new.freeze; Copied.new.extend(Comparable); 1; :a
VALUES
Table.check "c = a.dup; [traits(c), c.equal?(a), c.instance_variables, (c.default if c in Hash), (Hash.ruby2_keywords_hash?(c) if c in Hash)]", ORIGINALS

TABLES = operands("table", "{ a: 1, b: 2 }; { 1 => 2 }", <<~VALUES)
  {}; { a: 1 }.freeze; (1..8).to_h { [it, it] }; (1..40).to_h { [it, it] }.tap { it.shift }; { [1] => 2, 1.5 => 3 }
  { a: 1, b: 2, c: 3 }.tap { it.delete(:b) }
VALUES
Table.check <<~RUBY, TABLES
  r = []; a.each { r << it }; r ;; r = []; a.each_value { r << it }; r ;; a.each { |key, _| a.delete(key) }; a[:new] = 1
  a.each { |key, value| a[key] = [value] } ;; a.each { break it }; a[:new] = 1 ;; a.each { a.clear }; a[:new] = 1
  (a.each { raise "stop" } rescue nil); a[:new] = 1 ;; a.each { a.each { a.rehash } } ;; a.each { a.freeze }
  a[:x] = a[:y] = a["z"] = 0; a.to_a ;; a.delete(:a); a[:a] = 5; a.to_a ;; a.merge({ 9 => 9, a: 0 }) ;; { k: 1 }.merge(a)
RUBY
