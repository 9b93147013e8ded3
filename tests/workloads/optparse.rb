require "optparse"
require_relative "../support/workload"

workload(200) do
  parser = OptionParser.new("usage: ship [options] FILE") do |options|
    options.on("-v", "--[no-]verbose", "Say more")
    options.on("-n", "--count=N", Integer, "How many")
    options.on("--ratio RATIO", Float)
    options.on("--tags A,B", Array)
    options.on("--mode [MODE]", %i[air sea land])
  end
  chosen = {}
  rest = parser.parse(%w[-v --count=3 parcel --rat 0.5 --tags a,b --mode se], into: chosen)
  [chosen, rest, parser.help]
end
