# `break` and `return` through `ensure` clauses, each of which does something else, first as a surprise and then when hot.
require_relative "../../support/steady"

JUMPS = [
  "guard { return [:returned, n] }", "[1, guard { break n }]", "guard { guard { return n } }", "guard { [guard { break 1 }, 2] }",
  "nested { return n }", "[7, 8].each { begin; return it; ensure; total += it; ACTION; end }",
  "begin; [7].each { return total }; ensure; total += 1; ACTION; end", "->(x) { guard { return x }; 0 }.call(n)",
  "{ a: 1 }.each { guard { return total += 1 } }", "guard { TABLE.each { return it } }", "3.times { guard { break total += it } }"
].freeze
ACTIONS = [
  "$log << caller(0, 4) << $!", "raise 'stopped'", "return :overridden", "$log << n + 0.5", "$log << binding.local_variables",
  "$log << [1, 2].each { break it }", "$log << -> { n }.call", "GC.start(full_mark: false)", "throw :away, 1", "$log << (raise 'inner' rescue 1)"
].freeze
TABLE = { a: 1 }

JUMPS.product(ACTIONS) do |jump, action|
  object = eval(<<~RUBY.gsub("ACTION", "((#{action}) if n == 2)"), nil, "jump").new
    Class.new do
      attr_reader :n

      def guard
        [0, yield]
      ensure
        $log << :guard
        ACTION
      end

      def nested
        begin; yield; ensure; $log << :inner; ACTION; end
      ensure
        $log << :outer
      end

      def run(n)
        @n = n
        total = 0
        [(#{jump}), total]
      end
    end
  RUBY
  attempt = ->(n) { $log = []; [outcome { catch(:away) { object.run(n) } }, $log, TABLE[n] = TABLE.delete(n)].tap { TABLE.delete(n) } }
  hot("#{jump} warm", 40) { attempt.(1) }
  hot("#{jump} with #{action}", 35) { attempt.(2) }
end

def locked
  @depth = 1
  yield
ensure
  @depth = @depth - 1
end

def early(n) = locked { return n + 1 }
steady("through ensure", unwind_entry_count: 0) { early(1) + locked { break 2 } + @depth }
