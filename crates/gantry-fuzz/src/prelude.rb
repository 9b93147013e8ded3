$VERBOSE = nil
Process.setrlimit(:CORE, 0)

module Fuzz
  class Error < StandardError; end

  module Poking
    def poke = $change && Fuzz.apply_change
  end

  module Shape
    include Poking

    def +(other) = self.class.new(x + other.x, y)
    def to_s = "shape #{x}"
    def deconstruct = [x, y]
    def deconstruct_keys(_) = { x:, y: }
    def each = (yield x; yield 2; self)
  end

  class Proxy
    def initialize(target) = @target = target
    def method_missing(name, ...) = @target.public_send(name, ...)
    def respond_to_missing?(name, _) = @target.respond_to?(name)
    def to_s = "proxy"
  end

  # A class may have only a few orders of instance variables; objects with further ones keep theirs in a table.
  def self.too_complex(object)
    9.times { object.dup.instance_variable_set(:"@variation#{it}", 0) }
    object.tap { it.instance_variable_set(:@complex, 0) }
  end

  def self.wrap(owner, name, &filter)
    original = owner.instance_method(name)
    owner.define_method(name) { |*arguments, &block| filter.call(original.bind_call(self, *arguments, &block)) }
  end

  def self.apply_change
    change, $change = $change, nil
    change&.call
    nil
  end

  class Program
    include Poking

    STEADY_ROUNDS = 8
    ROUNDS = 40
    # Reaches a change through a C frame, which no compiler sees through.
    POKE = Fuzz.method(:apply_change)

    def halve(number = 0, *) = number / 2
    def write_local(name, value, &block) = block.binding.local_variable_set(name, value)
    def method_missing(name, ...) = respond_to_missing?(name, true) ? send(:"missing_#{name}", ...) : super
    def respond_to_missing?(name, _) = self.class.method_defined?(:"missing_#{name}")

    class << self
      def inputs = @inputs ||= []
      def changes = @changes ||= {}
      def input(*values) = inputs.push(values)
      def change_in_round(round, &change) = changes.store(round, change)

      # Calls `entry` with the first input until it is compiled, then with each input in turn.
      def run
        puts "== #{name}"
        $global = 0
        main = new
        main.instance_variable_set(:@i, 0)
        ROUNDS.times { |round| run_round(main, round) }
        puts "== end"
        $stdout.flush
      end

      def run_round(main, round)
        n, v, o = inputs.fetch(round < STEADY_ROUNDS ? 0 : round % inputs.length)
        change = changes.fetch(round, nil)
        $change = change && -> { change.call(main, o) }
        $log = []
        main.instance_variable_set(:@o, o) unless main.frozen?
        result = outcome { main.entry(n + round % 3, v) }
        outcome { Fuzz.apply_change }
        puts [round, result, $log, main].inspect.gsub(/0x\h{16}/, "")
      end

      def outcome
        yield
      rescue StandardError => error
        [:raised, error.class, error.message, error.backtrace.first(2)]
      end
    end
  end
end

at_exit { $stderr.puts "compiled: #{Gantry.stats.fetch(:compiled_iseq_count)}" if defined?(Gantry) }
