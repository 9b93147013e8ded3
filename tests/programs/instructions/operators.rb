# frozen_string_literal: false

require_relative "../../support/outcome"

class Echo
  %i[+ - * / % < <= > >= << & | [] []= =~ length size empty? succ nil? ! ==].each do |name|
    define_method(name) { |*| name }
  end
end

def arithmetic(a, b) = [a + b, a - b, a * b, a / b, a % b]
def comparisons(a, b) = [a == b, a != b, a < b, a <= b, a > b, a >= b]
def bits(a, b) = [a << b, a & b, a | b, a.succ]
def container(a, key) = [a[key], (a[key] = "z"), a.length, a.size, a.empty?]
def tests(a) = [a.nil?, !a, a =~ /b/]

[[7, 2], [7.5, 2.0], [2**64, 3], [1r, 2], [Echo.new, 1]].each do |a, b|
  hot("arithmetic") { arithmetic(a, b) + comparisons(a, b) }
end
[5, -2**70, Echo.new].each { |a| hot("bits") { bits(a, 2) } }
[[1, 2], { 1 => 2 }, +"ab"].each { |a| hot("container") { container(a.dup, 1) } }
hot("container") { container(Echo.new, 1) }
[nil, "abc", :abc, Echo.new].each { |a| hot("tests") { tests(a) } }
