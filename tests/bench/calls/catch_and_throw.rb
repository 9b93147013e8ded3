require_relative "../../support/bench"

def search(n) = n.odd? ? throw(:found, n) : 0

bench_sum "catch(:found) { search(i) }", rounds: 5000
