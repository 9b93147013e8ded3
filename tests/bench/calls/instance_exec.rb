require_relative "../../support/bench"

CONTEXT = Object.new.tap { it.instance_variable_set(:@base, 5) }
RULE = proc { |n| @base + n }

bench_sum "CONTEXT.instance_exec(i, &RULE)"
