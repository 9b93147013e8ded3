# Each iterator against each thing that its block can do, first as a surprise and then when hot.
require_relative "../../support/outcome"

ITERATORS = [
  "4.times { |x| %s }", "1.upto(4) { |x| %s }", "4.downto(1) { |x| %s }", "0.step(6, 2) { |x| %s }",
  "(1..4).each { |x| %s }", "(1...5).map { |x| %s }", "Array.new(4) { |x| %s }", "list.each { |x| %s }",
  "list.map { |x| %s }", "list.select { |x| %s }", "list.each_with_index { |x, _| %s }",
  "list.inject(0) { |_, x| %s }", "list.sum { |x| %s }", "n = 0; loop { x = (n += 1); break if x > 4; %s }"
].freeze

ACTIONS = {
  break: "break :broken", next: "next 0", return: "return [:returned, total]", raise: "raise 'stopped'",
  grow: "list << 9 if list.size < 6", shrink: "list.pop", clear: "list.clear", retype: "total += 0.5",
  backtrace: "$seen = frames(caller_locations(0))", capture: "$seen = binding.local_variable_get(:total)"
}.freeze

ITERATORS.product(ACTIONS.to_a) do |iterator, (name, action)|
  object = eval(<<~RUBY, nil, "iterator").new
    Class.new do
      def run(list, trigger)
        total = 0
        result = (#{format(iterator, "(#{action}) if x == trigger; total += x")})
        [result, total, list]
      end
    end
  RUBY
  $seen = nil
  40.times { object.run([1, 2, 3, 4], -1) }
  hot("#{iterator} with #{name}", 40) { [object.run([1, 2, 3, 4], 2), $seen] }
end
