# The other programs in this folder contain every instruction that Ruby source compiles to.

def instructions(node)
  return [] unless node.is_a?(Array)
  node.flat_map { instructions(it) } << node.first
end

programs = Dir[File.join(__dir__, "*.rb")].map { RubyVM::InstructionSequence.compile_file(it) }
core = [method(:Float), 5.method(:zero?), 1.method(:clone), [].method(:first), Time.method(:at), Time.instance_method(:initialize)]
found = (programs + core.map { RubyVM::InstructionSequence.of(it) }).flat_map { instructions(it.to_a) }

missing = RubyVM::INSTRUCTION_NAMES.grep_v(/\A(trace|zjit)_/).map(&:to_sym) - found
abort "not covered: #{missing.join(" ")}" unless missing.empty?
