# frozen_string_literal: true

# Builds the JIT and the command into the folder given as the argument.
#
# An application with Gantry in its Gemfile must install and boot everywhere, so this always succeeds. When it cannot
# build, it leaves the cause and the cure for `require "gantry"` and `gantry doctor` to print.
require "fileutils"
require "tmpdir"
require_relative "../../lib/gantry/installation"

ROOT = File.expand_path("../..", __dir__)
LOG = File.join(__dir__, "cargo.log")
PRODUCTS = { "libgantry.so" => "native.so", "gantry" => "gantry-cli" }.freeze
RUST_VERSION = File.read(File.join(ROOT, "Cargo.toml"), encoding: "UTF-8")[/^rust-version = "(.+)"/, 1]
CARGO = ENV.fetch("CARGO", "cargo")
REINSTALL = "run `gem pristine gantry` or `bundle pristine gantry`"

def toolchain_problem
  cure = "install Rust #{RUST_VERSION} or later, then #{REINSTALL}"
  found = IO.popen([CARGO, "--version"], &:read)[/\d+\.\d+(\.\d+)?/]
  return "cargo did not work when the gem was installed; #{cure}" unless found

  "the gem was installed with Rust #{found}; #{cure}" if Gem::Version.new(found) < Gem::Version.new(RUST_VERSION)
rescue SystemCallError
  "cargo was not found when the gem was installed; #{cure}"
end

# Returns the cause and the cure if it fails.
def build(destination)
  # The build folder is not under /tmp, which may be small or forbid running build scripts.
  Dir.mktmpdir("target", __dir__) do |scratch|
    target = File.expand_path(ENV.fetch("CARGO_TARGET_DIR", scratch))
    environment = { "CARGO_PROFILE_RELEASE_DEBUG" => ENV.fetch("CARGO_PROFILE_RELEASE_DEBUG", "false") }
    arguments = ["build", "--release", "--locked", "-p", "gantry", "-p", "gantry-cli", "--target-dir", target]
    unless system(environment, CARGO, *arguments, chdir: ROOT, %i[out err] => LOG)
      next "cargo failed when the gem was installed; fix the error in #{LOG}, then #{REINSTALL}"
    end

    PRODUCTS.each do |built, installed|
      FileUtils.install(File.join(target, "release", built), File.join(destination, installed), mode: 0o755)
    end
    nil
  end
end

installation = Gantry.const_get(:Installation)
destination = File.expand_path("gantry", ARGV.fetch(0))
FileUtils.mkdir_p(destination)
if (failure = installation.unsupported_reason || toolchain_problem || build(destination))
  warn "gantry: not built: #{failure}"
  File.write(File.join(destination, installation::FAILURE_FILE), "#{failure}\n")
end
