# Frames that outlive an exception or a throw go back to compiled code.
require_relative "../../support/steady"

def fail_now = raise("failed")
def work(n) = n + 1

def busy_after
  total = yield
  50.times { total = work(total) }
  total
end

def after_rescue = busy_after { fail_now rescue 0 }
def after_throw = busy_after { catch(:out) { throw :out, 1 } }
def after_break = busy_after { { a: 1 }.each { break 2 } }

%i[after_rescue after_throw after_break].each do |name|
  eval "steady(name) { #{name} }"
  next unless Steady::CHECKED

  sends = Steady.counted { send(name) }[:send_count] / Steady::MEASURED_CALLS
  abort "#{name}: only #{sends} sends ran in compiled code" if sends < 50
end
