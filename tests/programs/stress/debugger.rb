# The debug gem stops inside compiled frames, reads and writes their locals, and steps on.
ENV["RUBY_DEBUG_NO_COLOR"] = ENV["RUBY_DEBUG_NO_HINT"] = "1"
ENV["RUBY_DEBUG_NO_RELINE"] = ENV["RUBY_DEBUG_NO_REPEAT"] = "1"
ENV["RUBY_DEBUG_LOG_LEVEL"] = "FATAL"
require "debug"
require_relative "../../support/chain"

$stop = false
chain = Chain.warm(proc { |index| binding.break(do: "up 1 ;; p half ;; half = 100.0 ;; up 1 ;; p pair") if $stop && index == 2 })
$stop = true
p chain.run(4)
