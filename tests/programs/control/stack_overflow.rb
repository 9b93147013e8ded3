def endless(n) = endless(n + 1) + 1
def through_block(n) = [n].each { through_block(it + 1) }
def through_c(n) = { n => 1 }.each_key { through_c(it + 1) }
def depth(n) = n == 0 ? 0 : depth(n - 1) + 1

def overflow
  yield
rescue SystemStackError => error
  error.message
end

2.times do
  p [overflow { endless(0) }, overflow { through_block(0) }, overflow { through_c(0) }]
  p Fiber.new { overflow { endless(0) } }.resume
  p depth(5000)
end
