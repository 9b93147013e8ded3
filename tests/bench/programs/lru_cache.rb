require_relative "../../support/bench"

class Cache
  class Entry
    attr_accessor :key, :value, :newer, :older

    def initialize(key = nil, value = nil)
      @key = key
      @value = value
      @newer = @older = self
    end

    def unlink
      newer.older = older
      older.newer = newer
      self
    end

    def link_behind(head)
      self.newer = head
      self.older = head.older
      head.older = older.newer = self
    end
  end

  attr_reader :hits

  def initialize(capacity:)
    @capacity = capacity
    @entries = {}
    @head = Entry.new
    @hits = 0
  end

  def fetch(key)
    if (entry = @entries[key])
      @hits += 1
      entry.unlink
    else
      @entries.delete(@head.newer.unlink.key) if @entries.size == @capacity
      entry = @entries[key] = Entry.new(key, yield(key))
    end
    entry.link_behind(@head)
    entry.value
  end
end

bench do
  cache = Cache.new(capacity: 128)
  seed = 1
  total = 10_000.times.sum do
    seed = (seed * 1_103_515_245 + 12_345) & 0x7fffffff
    cache.fetch((seed >> 8) % 200) { |key| key * key }
  end
  [total, cache.hits]
end
