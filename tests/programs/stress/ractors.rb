# Several Ractors run, compile and invalidate the same code at once.
require_relative "../../support/chain"

Warning[:experimental] = false

class Idle
  def call(_) = nil
end

module Settings
  LIMITS = Ractor.make_shareable([3, 5])
  UNSHAREABLE = [+"main only"]
  @name = +"main only"

  def self.limit = LIMITS[1]
  def self.unshareable = UNSHAREABLE.size
  def self.name_size = @name.size
  def self.rename = @name = +"renamed"
end

def attempt
  yield
rescue Ractor::IsolationError => error
  error.class
end

def settings = [Settings.limit, attempt { Settings.unshareable }, attempt { Settings.name_size }, attempt { Settings.rename }]

Chain.warm(Idle.new)
100.times { settings }

# The first Ractor starts below a compiled chain.
p Chain.new(proc { |index| p Ractor.new { Array.new(50) { settings }.uniq }.value if index == 40 }).run(50), settings

p Array.new(4) { |id| Ractor.new(id) { |id| Array.new(60) { Chain.new(Idle.new).run(200 + id) }.uniq } }.map(&:value)

def first_hot_in_ractors(n) = [n, n + 0.5, n.to_s].sum { it.to_i }
p Array.new(4) { Ractor.new { 3000.times.sum { first_hot_in_ractors(it) } } }.map(&:value)

class Waiting
  def initialize(arrived) = @arrived = arrived
  def call(index) = index == 50 && (@arrived << true; Ractor.receive)
end

arrived = Ractor::Port.new
waiting = Array.new(3) { Ractor.new(arrived) { |port| Chain.new(Waiting.new(port)).run(100) } }
3.times { arrived.receive }
Chain.prepend(Module.new { def weight(index) = super + 1000 })
GC.start
p waiting.each { it << :proceed }.map(&:value)

# These loops end only if a change made by another Ractor reaches them.
class Gate
  def open? = false
end
spinning = Array.new(2) do
  Ractor.new(arrived) do |port|
    gate = Gate.new
    2000.times { gate.open? }
    port << true
    nil until gate.open?
    :passed
  end
end
2.times { arrived.receive }
# CRuby clears its caches before it changes the class, so a running Ractor can cache the old method once more.
2.times { Gate.prepend(Module.new { def open? = true }) }
p spinning.map(&:value)
