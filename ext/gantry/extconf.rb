# frozen_string_literal: true

# RubyGems runs this and then make. There is no C to compile, so the Makefile only hands over to build.rb.
require "rbconfig"
require "shellwords"

command = [RbConfig.ruby, File.join(__dir__, "build.rb")].shelljoin.gsub("$", "$$")
File.write("Makefile", <<~MAKEFILE)
  all:
  clean:
  install:
  \t#{command} "$(sitearchdir)"
MAKEFILE
