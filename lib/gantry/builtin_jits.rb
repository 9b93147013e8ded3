# frozen_string_literal: true

module Gantry
  # Gantry takes ZJIT's place in the VM, which then believes that ZJIT is on. ZJIT's own methods would abort on its
  # missing state, and YJIT would warn when Rails enables it. These answer as they do when the JIT is off.
  module BuiltinJITs
    # Method bodies rather than blocks, so that any Ractor can call them.
    module Answers
      def no(*, **)
        false
      end

      def nothing(*, **)
        nil
      end
    end

    class << self
      def silence
        replace(RubyVM::YJIT.singleton_class, :enable) if defined?(RubyVM::YJIT)
        return unless defined?(RubyVM::ZJIT)

        zjit = RubyVM::ZJIT.singleton_class
        # dump_exit_locations only asks a replaced predicate, and then raises as it should.
        (zjit.instance_methods(false) - [:dump_exit_locations]).each { |name| replace(zjit, name) }
        zjit.private_instance_methods(false).each do |name|
          replace(zjit, name)
          zjit.send(:private, name)
        end
      end

      private

      def replace(owner, name)
        answer = name == :enable || name.end_with?("?") ? :no : :nothing
        owner.remove_method(name) # Redefining it in place would warn under -w.
        owner.define_method(name, Answers.instance_method(answer))
      end
    end
  end
end
