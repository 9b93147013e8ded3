require_relative "../../support/bench"

DOUBLE = proc { it * 2 }

def with_proc(n) = yield(n)
def with_symbol(n) = yield(n)

bench_sum "with_proc(i, &DOUBLE) + with_symbol(i, &:succ)"
