require_relative "outcome"

# Claims about the counters of warmed-up code.
module Steady
  WARM_UP_CALLS = 2000
  MEASURED_CALLS = 100
  NO_FALLBACKS = {
    side_exit_count: 0, dynamic_send_count: 0,
    dynamic_getivar_count: 0, dynamic_setivar_count: 0, dynamic_definedivar_count: 0
  }.freeze
  REASONS = /\A(exit|send_fallback|ivar_fallback|unoptimized|compile_error)_/

  # Counters repeat only when compilation is synchronous, and settle only with real profiles and no forced exits.
  options = ENV.fetch("GANTRY_OPTS", "")
  CHECKED = defined?(Gantry) && options.include?("--sync") && options.include?("--stats") &&
            !options.match?(/--stress|--call-threshold=2\b/)

  # The loop is in C, so that it adds nothing to the counters.
  def self.repeat(calls, &) = [nil].cycle(calls, &)

  def self.counted(&)
    before = Gantry.stats
    repeat(MEASURED_CALLS, &)
    Gantry.stats.to_h { |key, count| [key, count - before.fetch(key, 0)] }
  end

  def self.check(label, limits, counts)
    problems = limits.filter_map { |key, limit| "#{key} is #{counts[key]}, not #{limit}" if counts.fetch(key) > limit }
    problems << "no compiled code ran" if counts.values_at(:send_count, :guard_count).sum == 0
    return if problems.empty?

    warn "#{label}: #{problems.join("; ")} #{counts.select { |key, count| count > 0 && key.match?(REASONS) }}"
    at_exit { exit false }
  end
end

# Warms the block up, prints its result, and claims that it then neither exits nor falls back to the VM.
# A keyword sets the limit of a counter over Steady::MEASURED_CALLS calls.
def steady(label, **limits, &)
  first = describe(yield)
  Steady.repeat(Steady::WARM_UP_CALLS, &)
  Steady.check(label, Steady::NO_FALLBACKS.merge(limits), Steady.counted(&)) if Steady::CHECKED
  puts "#{label}: #{[first, describe(yield)].uniq.join(" then ")}"
end
