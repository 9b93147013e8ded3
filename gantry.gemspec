# frozen_string_literal: true

Gem::Specification.new do |spec|
  spec.name = "gantry"
  # Read as text, because Bundler evaluates this file in processes that may have another copy of Gantry loaded.
  spec.version = File.read(File.join(__dir__, "lib/gantry/version.rb"))[/VERSION = "(.+)"/, 1]
  spec.authors = ["The Gantry authors"]
  spec.license = "MIT"
  spec.summary = "An optimizing JIT for CRuby 4.0"
  spec.description = "Gantry compiles hot Ruby methods to native code with Cranelift, inside an unmodified CRuby 4.0 " \
                     "on Linux. On any other Ruby it warns once and lets the program run."

  # Wider than what the JIT supports, so that one Gemfile serves every Ruby that an application runs on.
  spec.required_ruby_version = ">= 2.7"

  # Cargo checks the lock file against every member of the workspace, so all of them are packed.
  patterns = %w[
    lib/**/*.rb sig/*.rbs exe/* ext/gantry/*.rb docs/*.md README.md CHANGELOG.md LICENSE
    Cargo.toml Cargo.lock .cargo/config.toml {crates,examples}/**/*
  ]
  spec.files = Dir.glob(patterns, base: __dir__)
                  .grep_v(%r{\Acrates/[^/]+/tests/|/(snapshots|target)/})
                  .select { |path| File.file?(File.join(__dir__, path)) }
  spec.bindir = "exe"
  spec.executables = ["gantry"]
  spec.extensions = ["ext/gantry/extconf.rb"]
  spec.requirements = ["Rust, a C linker and make, to build the JIT"]
end
