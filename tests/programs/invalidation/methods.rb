require_relative "../../support/outcome"

class Base
  def name = :base
  def call = name
  def chain = [:base]
end

class Middle < Base; end

class Leaf < Middle
  def chain = [:leaf, *super]
end

OBJECT = Leaf.new
def probe = [OBJECT.name, OBJECT.call, OBJECT.chain, OBJECT.respond_to?(:extra)]

def change(label, &)
  quietly(&)
  hot(label) { probe }
end

change("at first") {}
change("redefined") { Base.class_eval { def name = :redefined } }
change("overridden") { Middle.class_eval { def name = :middle; def chain = [:middle, *super] } }
change("included") { Leaf.include(Module.new { def name = :included; def chain = [:included, *super] }) }
change("prepended") { Leaf.prepend(Extra = Module.new { def name = :prepended }) }
change("added to a module") { Extra.module_eval { def extra = 1; def call = :module } }
change("removed") { Extra.remove_method(:name, :extra, :call) }
change("aliased") { Leaf.alias_method(:name, :chain) }
change("singleton") { def OBJECT.name = :singleton }
change("extended") { OBJECT.extend(Module.new { def chain = [:extended, *super] }) }
change("made private") { OBJECT.singleton_class.send(:private, :name) }
change("undefined") { OBJECT.singleton_class.undef_method(:name) }
change("method_missing") { Base.class_eval { def method_missing(name) = [:missing, name] } }
change("respond_to_missing?") { Base.class_eval { def respond_to_missing?(*) = true } }

class Made
  def initialize = @how = :first
end

def make = Made.new

hot("new") { make }
quietly { Made.class_eval { def initialize = @how = :second } }
hot("initialize redefined") { make }
def Made.new = :custom
hot("new redefined") { make }
