# frozen_string_literal: true

# One copy per process: `ruby -rgantry` may have loaded another before Bundler asks for this one.
return if defined?(Gantry::Error)

# These files load on any Ruby that can install the gem, so they keep to old syntax and require no library.
require_relative "gantry/version"
require_relative "gantry/installation"
require_relative "gantry/builtin_jits"

# An optimizing JIT for CRuby 4.0. Requiring it starts it, with the options in GANTRY_OPTS.
module Gantry
  # Raised under --strict when the JIT cannot start.
  class Error < StandardError; end

  private_constant :BuiltinJITs, :Installation

  @load_failure = nil
  @warned = false

  class << self
    # Starts the JIT, and returns whether it is running. If it cannot start, this warns once, or raises under --strict.
    def enable
      return true if enabled?

      failure = @load_failure || Native.start
      return decline(failure) if failure

      BuiltinJITs.silence
      true
    end

    def enabled?
      !@load_failure && Native.enabled?
    end

    # The counters, by the names that they have in a stats file. Events are counted only under --stats.
    def stats
      @load_failure ? {} : Native.stats
    end

    def reset_stats!
      Native.reset_stats unless @load_failure
      nil
    end

    private

    def boot
      @load_failure = (Installation.unsupported_reason || load_native).freeze
      unless @load_failure
        private_constant :Native
        error = Native.configure(options)
        raise ArgumentError, error if error
      end
      enable unless disabled?
    end

    # Returns the cause and the cure if it fails.
    def load_native
      path = Installation.find("native.so")
      return Installation.missing_reason unless path

      require path
      nil
    rescue LoadError => e
      "the compiled part of the gem does not load (#{e.message}); build it again with `gem pristine gantry`"
    end

    def decline(failure)
      raise Error, failure if strict?

      warn "gantry: not enabled: #{failure}" unless @warned
      @warned = true
      false
    end

    def options
      ENV.fetch("GANTRY_OPTS", "")
    end

    # The option parser is in the compiled part. Without it, these two flags still count.
    def strict?
      @load_failure ? options.b.split.include?("--strict") : Native.strict?
    end

    def disabled?
      @load_failure ? options.b.split.include?("--disable") : Native.disabled?
    end
  end

  boot
end
