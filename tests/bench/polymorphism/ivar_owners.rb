require_relative "../../support/bench"

module Stored
  def store(n)
    @stored = n
    @stored + 1
  end
end

OWNERS = [Class.new, Module.new, +"text", []].each { it.extend(Stored) }

bench_sum "OWNERS[i & 3].store(i)"
