# Runs the block once in the interpreter, which loads whatever it needs, and then `rounds` times with Gantry.
def workload(rounds)
  expected = yield
  Gantry.enable if defined?(Gantry)
  rounds.times { abort "the result changed in round #{it}" unless yield == expected }
end

RECORDS = Array.new(12) do |n|
  {
    "id" => n, "name" => "Item <#{n}> & co", "price" => n * 1.25, "stocked" => n.even?, "note" => (n.to_s * 30 if n % 3 == 0),
    "tags" => %w[red green blue].first(n % 4), "size" => { "width" => n + 1, "unit" => "cm" }
  }
end.freeze
