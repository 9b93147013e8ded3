# Random patterns on random texts, through each way into the engine. The arguments are a seed and a count.
require "strscan"
require_relative "../../support/steady"
$VERBOSE = nil

RANDOM = Random.new(Integer(ARGV.fetch(0, 1)))
ATOMS = %w[
  a a b b c k s A ab abc abcabcabcab ss \n \  - 1 . . \w \W \d \s \S \h \R [ab] [^a] [^a\n] [a-c1] [[:alpha:]] [^[:upper:]]
  [\s\S] [^\x00-\x7f] é 日本 [é-ü] [^é] [a日] [^b😀] [\u0800-\uffff] (?a:\b) (?u:\w) (?m:.) (?i:k) (?i:ab) (?i:ss)
].freeze
ASSERTIONS = %w[^ $ \A \z \Z \G \b \B \K (?<=a) (?<!b) (?<=a|bc) (?<!.\w) (?<=é) (?<=(.)) (?<!^) (?<=\b...)].freeze
GROUPS = %w[( ( (?: (?: (?> (?= (?! (?i: (?m:].freeze
QUANTIFIERS = %w[* * + + ? ? *? +? ?? *+ ++ ?+ {2} {3} {0,2} {1,3} {2,} {2,3}? {0,4}? {3,}? {0} {7,40}].freeze
ASCII = %W[a a a b b c k K s A B ab abc ss \n \s - 1 _ \r\n].freeze
WIDE = (ASCII + %w[é ü ß ſ K 日 本 😀]).freeze

def pick(choices) = choices.sample(random: RANDOM)
def several(counts, &) = Array.new(pick(counts), &)

def pattern(depth)
  several([1, 1, 1, 1, 2, 3]) { several([0, 1, 1, 1, 2, 2, 2, 3, 3, 4]) { term(depth) }.join }.join("|")
end

def term(depth)
  return pick(ASSERTIONS) if RANDOM.rand < 0.12

  atom = depth > 0 && RANDOM.rand < 0.35 ? "#{pick(GROUPS)}#{pattern(depth - 1)})" : pick(ATOMS)
  RANDOM.rand < 0.45 ? atom + pick(QUANTIFIERS) : atom
end

def bounds(match) = match && Array.new(match.size) { match.byteoffset(it) }

def outcomes(regexp, text)
  scanner = StringScanner.new(text, fixed_anchor: RANDOM.rand < 0.5)
  scanner.pos = RANDOM.rand(0..text.bytesize)
  from = RANDOM.rand(0..text.size)
  [regexp.match?(text), bounds(regexp.match(text)), bounds(regexp.match(text, from)),
   text.scan(regexp), text.rindex(regexp), text.split(regexp),
   scanner.match?(regexp), scanner.captures, scanner.skip_until(regexp), scanner.matched]
rescue EncodingError, Regexp::TimeoutError => error
  error.class
end

Integer(ARGV.fetch(1, 120)).times do
  regexp = Regexp.new(pattern(pick([0, 1, 1, 2])))
  [[ASCII, "UTF-8"], [WIDE, "UTF-8"], [WIDE, "BINARY"]].first(pick([1, 2, 2, 3])).each do |alphabet, encoding|
    texts = Array.new(12) { several([0, 1, 2, 3, 5, 8, 8, 12, 30]) { pick(alphabet) }.join.force_encoding(encoding) }
    texts.each { puts "#{regexp.inspect} #{it.inspect} #{outcomes(regexp, it).inspect}" }
  end
rescue RegexpError => error
  puts error.message
end
abort "no regexp was compiled" if Steady::CHECKED && Gantry.stats[:regexp_match_count] == 0
