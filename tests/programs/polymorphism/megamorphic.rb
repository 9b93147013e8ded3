# Past the compiled cases, a site looks its target up in a cache and still calls it directly.
require_relative "../../support/steady"

MANY = Array.new(24) { |n| Class.new { class_eval "def id = #{n}; def add(a) = a + #{n}; def pass = yield(#{n})" }.new }

def identify(object) = object.id

steady("no arguments") { MANY.map { it.id } }
steady("an argument") { MANY.map { it.add(1) } }
steady("a block") { MANY.sum { |object| object.pass { it * 2 } } }
steady("C methods") { [1, 1.5, :a, "b", nil, true, [], {}, 1..2, 2r, 3i, /x/].map { it.inspect } }

steady("before a miss") { identify(MANY[0]) }
steady("a late class") { identify(MANY[1]) + identify(MANY[0]) }

MANY[3].class.class_eval { quietly { def id = :redefined } }
steady("after a redefinition") { MANY.map { identify(it) } }
