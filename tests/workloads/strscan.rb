require "strscan"
require_relative "../support/workload"

Token = Struct.new(:kind, :value)

class Lexer
  include Enumerable

  def initialize(text) = @text = text

  def each
    scanner = StringScanner.new(@text)
    until scanner.eos?
      next if scanner.skip(/\s+/)

      if scanner.scan(/\d+\.\d+/) then yield Token.new(:float, scanner.matched.to_f)
      elsif (number = scanner.scan_integer) then yield Token.new(:integer, number)
      elsif scanner.scan(/"([^"]*)"/) then yield Token.new(:string, scanner[1])
      elsif scanner.scan(/\w+/) then yield Token.new(:word, scanner.matched.to_sym)
      else yield Token.new(:sign, scanner.getch)
      end
    end
  end
end

workload(100) { Lexer.new(RECORDS.inspect).group_by(&:kind).transform_values { it.map { |token| token.value.to_s }.tally } }
