require_relative "../../support/steady"

class Lamp
  def state = :plain
  def self.kind = name
end

class Torch < Lamp; end

module Dimmed
  def state = [:dimmed, super]
end

module Registry
  def self.kind = :registry
end

PLAIN = Lamp.new
CUSTOM = Lamp.new.tap { def it.state = :custom }
EXTENDED = Lamp.new.extend(Dimmed)
EMPTY_SINGLETON = Lamp.new.tap(&:singleton_class)
LOUD_TEXT = (+"text").tap { def it.size = 100 }
LOUD_LIST = [1].tap { def it.[](_) = :loud }

def plain_state(lamp) = lamp.state

steady("singleton receivers") { [PLAIN, CUSTOM, EXTENDED, EMPTY_SINGLETON].map { it.state } }
steady("classes and modules") { [Lamp, Torch, Registry].map { it.kind } }
steady("the rest of the class") { plain_state(Lamp.new) }
steady("new singletons elsewhere", invalidation_count: 0) { Lamp.new.singleton_class && plain_state(PLAIN) }
steady("core objects") { [["ab", LOUD_TEXT].map { it.size }, [[2], LOUD_LIST].map { it[0] }] }
