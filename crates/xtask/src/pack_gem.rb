# Turns gantry.gemspec into a gem for this platform that holds the finished build instead of the Rust sources.
require "fileutils"
require "rubygems/package"
require "tmpdir"

build_folder, output_folder = ARGV
spec = Gem::Specification.load("gantry.gemspec") or abort "cannot load gantry.gemspec"

sources = spec.files.grep_v(%r{\A(crates/|examples/|ext/|\.cargo/|Cargo\.)}).to_h { [it, it] }
%w[native.so gantry-cli].each { sources["lib/gantry/#{it}"] = File.join(build_folder, "gantry", it) }

spec.extensions = []
spec.requirements = []
spec.files = sources.keys
# RubyGems also installs a plain "linux" gem on musl, where a build for glibc cannot load.
local = Gem::Platform.local
spec.platform = Gem::Platform.new([local.cpu, local.os, local.version || "gnu"])

Dir.mktmpdir do |stage|
  sources.each do |name, source|
    FileUtils.mkdir_p(File.dirname(File.join(stage, name)))
    FileUtils.cp(source, File.join(stage, name), preserve: true)
  end
  Dir.chdir(stage) { Gem::Package.build(spec, false, false, File.join(output_folder, spec.file_name)) }
end
