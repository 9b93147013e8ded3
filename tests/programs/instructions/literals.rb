require_relative "../../support/outcome"

EXTRA = { depth: 2 }.freeze

def strings(n) = ["chilled", "n=#{n}", "#{n}#{:sym}#{nil}#{[n]}", :"key#{n}", /a{#{n}}/i, /once#{n}/o]
def frozen = ["a".freeze, -"b", [].freeze, {}.freeze].map { [it, it.frozen?] }
def arrays(a, list) = [[1, 2], [a, a], [*list], [*list, a], [*list, *list], [a, *list, a, a], [a, **EXTRA], [a, **{}]]
def hashes(a) = [{ x: 1 }, { a => a }, { a:, **EXTRA }, { **nil }]
def ranges(a) = [1..2, a..a + 1, a...nil]
def queries(a, b) = [[a, b].max, [a, b].min, [a, b].include?(2), [1, 2].include?(a), [a, b].pack("CC")]
def collect(*arguments, **keywords) = [arguments, keywords]
def spread(list, options, block) = [collect(*list, *list), collect(**options, &block), collect(*list, 1, **options)]

hot("strings") { [strings(2), strings(3)] }
hot("frozen") { frozen }
hot("arrays") { [arrays(1, [2, 3]), arrays(1, nil), arrays(1, 4..5)] }
hot("hashes") { hashes(0) }
hot("ranges") { ranges(4) }
hot("bad range") { Object.new..1 }
hot("arrays that are never built") { [queries(1, 2), queries(4, 3)] }
hot("splats") { spread([1], EXTRA, nil) }
hot("singletons") { [nil, true, false, self, 0, 1, 2**70, 0.5, 2r, 3i, __method__] }
