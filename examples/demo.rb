# frozen_string_literal: true

# Run with `cargo xtask run examples/demo.rb`. Set GANTRY_OPTS=--stats=quiet to count sends and guards too.

abort "Gantry is not running; try `cargo xtask run #{__FILE__}`" unless defined?(Gantry) && Gantry.enabled?

Circle = Struct.new(:radius) do
  def area = Math::PI * radius * radius
end

Rectangle = Struct.new(:width, :height) do
  def area = width * height
end

def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)

def total_area(shapes) = shapes.sum(0.0) { |shape| shape.area }

def timed(title)
  started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  result = yield
  printf("%-28s %-14s %.3f s\n", title, result, Process.clock_gettime(Process::CLOCK_MONOTONIC) - started)
end

shapes = Array.new(1_000) { |i| i.even? ? Circle.new(i * 0.01) : Rectangle.new(i * 0.01, 2.0) }

timed("Recursion") { fib(32) }
timed("Two classes at one call") { Array.new(2_000) { total_area(shapes) }.last.round(2) }
# The code compiled for Integers meets a Float, and hands the call back to the interpreter.
timed("A broken guess") { fib(20.0) }

puts
Gantry.stats.slice(
  :compiled_iseq_count, :inlined_call_site_count, :side_exit_count, :recompile_count, :code_region_bytes
).each { |name, count| printf("%-28s %d\n", name, count) }
