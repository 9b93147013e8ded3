# Coverage counts every line, branch and call of hot code, also across a pause.
require "coverage"
require "tempfile"

Coverage.start(lines: true, branches: true, methods: true)
require_relative "../../support/chain"

def counts
  result = Coverage.peek_result.find { |path, _| path.end_with?("chain.rb") }.last
  # Ruby lists the methods in the order of their addresses.
  result.merge(methods: result[:methods].sort_by(&:inspect))
end

chain = Chain.warm
p chain.run(2000), chain.guarded(500, []), counts

chain.hook = proc do |index|
  Coverage.suspend if index == 300
  Coverage.resume if index == 900
end
p chain.run(1000), counts
Coverage.result

Coverage.start(oneshot_lines: true)
Tempfile.create(["late", ".rb"]) do |file|
  file.write(<<~RUBY)
    def late_branch(n)
      if n == 500
        n += 1
      end
      n
    end
  RUBY
  file.close
  load file.path
  p 400.times.sum { late_branch(it) }, Coverage.peek_result[file.path]
  p 600.times.sum { late_branch(it) }, Coverage.result[file.path]
end
