# What a matcher leaves to the VM's engine.
require "strscan"
require_relative "../../support/steady"

def falls_back(label, &)
  before = Gantry.stats[:regexp_fallback_count] if Steady::CHECKED
  hot(label, &)
  abort "#{label} never fell back" if before && Gantry.stats[:regexp_fallback_count] == before
end

steady("match?", cfunc_send_count: 0) { [/\A\w+@\w+\z/.match?("a@b"), "héllo".match?(/l+o/)] }
hot("operands") { [nil, :sym, "\xFF", "a".encode("UTF-16LE"), "\xFFy".b].map { |text| outcome { /y/.match?(text) } } }
hot("not a regexp") { ["a.c".match?("b|\\."), outcome { "a".match?(1) }, outcome { Regexp.allocate.match?("a") }] }

falls_back("exponential") { /\A(?:a|aa)+\z/.match?("#{"a" * 60}!") }
falls_back("deep") { /\A(?:a|ab)*c/.match("#{"a" * 12_000}c").end(0) }
falls_back("letters") { "naïve Ⅷ".scan(/\p{Alpha}+\b/) }
hot("back reference") { "abab"[/(ab)\1/] }
hot("other encoding") { "あいう".encode("EUC-JP")[Regexp.new("い.".encode("EUC-JP"))].bytes }
hot("graphemes") { "e\u0301\xE5ab".grapheme_clusters }
hot("inside a character") { StringScanner.new("é日").tap { it.pos = 1 }.scan_until(/./) }

# A group in a lookahead switches off the engine's own guard.
slow = Regexp.new("\\A(?:(?=(a))a|a)*\\z", timeout: 0.05)
hot("quick enough") { slow.match?("ab") }
show("timeout") { slow.match?("#{"a" * 60}!") }

Warning[:experimental] = false
SHARED = /(\d+)-(\d+)/
hot("shared") { "a 12-34".match(SHARED).captures }
p Array.new(2) { Ractor.new { Array.new(500) { "#{it}-7".match(SHARED)[1].to_i }.sum } }.map(&:value)
