# frozen_string_literal: true

module Gantry
  # Where the compiled parts of the gem are, or why there are none.
  module Installation
    # Left by the installer in place of the compiled parts. It holds one line with the cause and the cure.
    FAILURE_FILE = "not-built.txt"

    class << self
      # One line with the cause and the cure if no build of Gantry could run here, else nil.
      def unsupported_reason
        if RUBY_ENGINE != "ruby"
          "this is #{RUBY_ENGINE}, and Gantry runs only in CRuby; use CRuby 4.0"
        elsif !RUBY_VERSION.start_with?("4.0.")
          "this is Ruby #{RUBY_VERSION}, which Gantry does not support; use Ruby 4.0"
        elsif !RUBY_PLATFORM.start_with?("x86_64-linux", "aarch64-linux")
          "this Ruby is for #{RUBY_PLATFORM}, which Gantry does not support; use Linux on x86-64 or aarch64"
        end
      end

      # RubyGems may put compiled files in a load path entry of their own.
      def find(name)
        beside = File.join(__dir__, name)
        return beside if File.file?(beside)

        $LOAD_PATH.map { |folder| File.expand_path("gantry/#{name}", folder) }.find { |path| File.file?(path) }
      end

      def missing_reason
        failure = find(FAILURE_FILE)
        return File.read(failure).chomp if failure

        "the compiled part of the gem is missing; run `gem pristine gantry`, or `cargo xtask build` in a checkout"
      end
    end
  end
end
