# Instance variables of everything that is not a plain object.
require_relative "../../support/steady"

# Each owner gets its own copy of the methods, and so its own profile.
def equip(owner)
  owner.instance_eval "def read = @value; def write(value) = @value = value; def set? = [defined?(@value), defined?(@no)]"
  owner.write(0)
  owner
end

OWNERS = {
  "class" => Class.new, "module" => Module.new, "string" => +"text", "array" => [1], "hash" => {},
  "struct" => Struct.new(:member).new, "exception" => RuntimeError.new, "proc" => proc {}, "set" => Set.new
}
OWNERS.each do |name, owner|
  equip(owner)
  eval "steady(name) { [owner.write(name), owner.read, owner.set?] }"
end

module Tagged
  def tag = @tag
  def tagged? = defined?(@tag)

  def retag(tag)
    @tag = tag
  end
end

MIXED = [Object.new, Class.new, Module.new, +"text", []].each { it.extend(Tagged).retag(0) }
steady("mixed owners") { MIXED.map { [it.retag(:new), it.tag, it.tagged?] } }

class Integer
  def never_set = [@never_set, defined?(@never_set)]
end
steady("immediates") { 1.never_set }
