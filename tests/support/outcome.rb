# Helpers that make a block hot and print what it does, errors included.

HOT_CALLS = 100

# A value or an exception as text, without the addresses that change from run to run.
def describe(value)
  text = value.is_a?(Exception) ? "#{value.class}: #{value.message} #{frames(value.backtrace_locations)}" : value.inspect
  text.b.gsub(/0x\h{8,}/, "0x").force_encoding(Encoding::UTF_8)
end

def frames(locations) = locations&.first(4)&.map { "#{it.label}:#{it.lineno}" }

# What the block returns or raises, as text.
def outcome
  describe(yield)
rescue StandardError, ScriptError => error
  describe(error)
end

# Runs the block until it is compiled, and prints each different outcome.
def hot(label, calls = HOT_CALLS, &block)
  puts "#{label}: #{Array.new(calls) { outcome(&block) }.uniq.join(" | ")}"
end

# Runs the block once and prints its outcome.
def show(label, &block) = hot(label, 1, &block)

# Defines methods or constants again without Ruby's warning.
def quietly
  verbose, $VERBOSE = $VERBOSE, nil
  yield
ensure
  $VERBOSE = verbose
end
