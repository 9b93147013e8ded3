require_relative "../../support/bench"

def tag(id:, **attributes) = id + attributes.size

bench_sum "tag(id: i) + tag(id: i, role: 1, size: 2)"
