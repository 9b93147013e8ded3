# Run by `gantry doctor`. It prints tagged lines, as RUBYOPT may load code that prints too.
$stdout.sync = true
puts "ruby\t#{RUBY_DESCRIPTION}"

begin
  require "gantry"
rescue LoadError => e
  puts "problem\tthis Ruby cannot load the gem (#{e.message}); run `gem install gantry` with it"
  exit
rescue StandardError => e
  puts "problem\t#{e.message}"
  exit
end
puts "gem\t#{Gantry::VERSION} in #{File.dirname(Gantry.method(:enable).source_location.first)}"

def square(number)
  number * number
end

if (1..100).sum { |number| square(number) } != 338_350
  puts "problem\ta test method gave a wrong result; please report this as a bug"
elsif Gantry.stats.fetch(:compiled_iseq_count).zero?
  puts "problem\tGantry started but compiled nothing; GANTRY_OPTS=--log shows why"
else
  puts "ok\tGantry compiled and ran a test method"
end
