# What an inlined iterator calls must behave as if C had called it.
require "stringio"
require_relative "../../support/steady"

class Line < StringIO
  alias label gets
end

class Pattern < Regexp
  alias | match
end

Named = Struct.new(:label)

def labels(list) = [list.map(&:label), $_]
def labels_by_key(hash) = [hash.transform_values(&:label), $_]
def matched(list) = [list.inject(:|), $~]

hot("aliased gets") { labels([Named.new("a"), Line.new("b")]) }
hot("before an alias") { labels_by_key({ a: Named.new("a") }) }
p labels_by_key({ a: Named.new("a"), b: Line.new("b") })
hot("aliased match") { matched([Pattern.new("b+"), "abbc"]) }
hot("backtrace") { labels([Line.new("b").tap(&:close)]) rescue $!.backtrace.first(3) }

# After an exit, the interpreter finishes the iterator.
Boxed = Struct.new(:value) { def label = value + 1 }
def resumed(list) = [list.map(&:label), $_]
hot("before an exit") { resumed([Boxed.new(1)]) }
p resumed([Boxed.new(1r), Line.new("c")])

def counted(count)
  count.times.map do |index|
    Integer.class_eval { alias_method(:succ, :skip) } if count == 9 && index == 2
    index
  end
end

class Integer
  def skip = self + 2
end

hot("times") { counted(4) }
p counted(9)
