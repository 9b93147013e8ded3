# A constant key is first looked for where it was last found, which may be wrong in any way.
require_relative "../../support/steady"

def read(hash) = [hash[:name], hash["name"], hash[3]]

FILLER = (10..30).to_h { [it, it] }
record = { name: 1, "name" => 2, 3 => 3, **FILLER }
hashes = {
  record:,
  reordered: { **FILLER, 3 => 4, "name" => 5, name: 6 },
  deleted: record.dup.tap { |hash| [:name, "name", 3].each { hash.delete(it) } },
  shifted: record.dup.tap(&:shift),
  cleared: record.dup.clear,
  by_identity: record.dup.compare_by_identity,
  other_encoding: { name: 1, "name".encode("UTF-16LE") => 2, **FILLER },
  far: (100..400).to_h { [it, it] }.merge(record),
  small: { "nam".+("e") => 7, "other" => 8 }
}
hashes.each { |label, hash| hot(label) { [read(record), read(hash)] } }
