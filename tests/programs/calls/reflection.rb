require_relative "../../support/steady"

class Account
  def initialize(balance) = @balance = balance
  def deposit(amount, fee: 0) = @balance + amount - fee
  def withdraw(amount) = @balance - amount
  def richer?(other) = balance > other.balance
  def audited = [secret, self.secret]
  def visit = yield(@balance)

  protected attr_reader :balance
  private def secret = :secret
end

class Ghost
  def method_missing(name, *arguments, **keywords) = [name, arguments, keywords, block_given? && yield]
  def respond_to_missing?(name, _) = name == :haunt
end

RICH = Account.new(100)
POOR = Account.new(1)
GHOST = Ghost.new
READ = proc { |extra| @balance + extra }

steady("send") { [RICH.send(:deposit, 1), RICH.__send__(:deposit, 1, fee: 2), RICH.send(:secret), 1.send(:+, 2)] }
steady("send with a block") { RICH.send(:visit) { it + 1 } }
steady("send with several names") { %i[deposit withdraw].map { RICH.send(it, 5) } }
steady("public_send") { RICH.public_send(:withdraw, 1) }
steady("method_missing") { [GHOST.boo, GHOST.boo(1, key: 2), GHOST.boo { :block }] }
steady("respond_to?") { [RICH.respond_to?(:deposit), RICH.respond_to?(:secret), RICH.respond_to?(:secret, true)] }
steady("respond_to_missing?") { [GHOST.respond_to?(:haunt), GHOST.respond_to?(:vanish)] }
steady("instance_exec") { [RICH.instance_exec(1) { |n| @balance + n }, POOR.instance_exec(2, &READ)] }
steady("private") { RICH.audited }
steady("protected") { [RICH.richer?(POOR), POOR.richer?(RICH)] }

hot("private from outside") { RICH.secret }
hot("protected from outside") { RICH.balance }
hot("public_send to private") { RICH.public_send(:secret) }
hot("send without a name") { RICH.send }
hot("send with a string") { RICH.send("withdraw", 1) }
hot("no such method") { RICH.vanish(1) }
hot("no such variable") { vanish }
