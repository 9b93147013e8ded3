require_relative "../../support/table"

module Marker; end

class Plain
  def initialize = @value = 1
  def inspect = "plain"
  alias to_s inspect
  private def hidden = :hidden
end

class Liar < Plain
  def class = String
  def nil? = true
  def is_a?(_) = :perhaps
  def ! = :negated
  def ==(_) = :equal
  def to_s = 42
  def frozen? = :icy
  def respond_to_missing?(name, _) = name == :absent
  def initialize_copy(_) = @value = :copied
end

class Blank < BasicObject
  def inspect = "blank"
end

EDGES = <<~VALUES
  nil; true; false; 1; 2**64; 1.5; 1e300; :a; +"a"; [1]; Plain; Marker; Plain.new.freeze; Plain.new.extend(Marker)
  Liar.new; Blank.new
VALUES
MODULES = operands("module", "Plain; Integer", "Object; BasicObject; Marker; Comparable; Class; NilClass; Float; 1")

["Plain.new", "1; 2", 'nil; :a; Plain.new; +"a"'].each do |ordinary|
  values = operands(ordinary, ordinary, EDGES)
  Table.check <<~'RUBY', values
    a.class ;; a.nil? ;; !a ;; a.itself ;; a.frozen? ;; a.freeze ;; a.dup ;; a.clone ;; a.tap { 1 } ;; a.then { [it] } ;; a&.class
    a == a ;; a != a ;; a == nil ;; nil == a ;; a.equal?(a) ;; a.eql?(a) ;; a.hash == a.hash ;; "#{a}" ;; a.to_s ;; Array(a)
    a.is_a?(Plain) ;; a.kind_of?(Marker) ;; a.instance_of?(Plain) ;; Plain === a ;; Integer === a ;; Comparable === a
    a.respond_to?(:size) ;; a.respond_to?(:absent) ;; a.respond_to?(:hidden) ;; a.respond_to?(:hidden, true)
    a.instance_variable_get(:@value) ;; a.instance_variable_defined?(:@value) ;; a.dup.instance_variable_get(:@value)
    Thread.current[:slot] = a; Thread.current[:slot] ;; Fiber[:slot] = a; Fiber[:slot] ;; block_given? ;; true & a ;; nil | a
  RUBY
  Table.check "a.is_a?(b) ;; a.instance_of?(b) ;; b === a", values, MODULES
end

Table.check <<~RUBY, MODULES
  a.name ;; a.to_s ;; a.superclass ;; a.class ;; a < Object ;; a <= Plain ;; a == Plain ;; a.new.class ;; a.allocate.class
  a.method_defined?(:inspect) ;; a.const_defined?(:MAX) ;; a::MAX ;; a.include?(Comparable)
RUBY
