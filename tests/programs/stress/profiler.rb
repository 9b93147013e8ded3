# A sampling profiler reads the frames from a signal handler, at any instruction.
require "fiddle"
require "tmpdir"
require_relative "../../support/chain"

SOURCE = <<~C
  #include <signal.h>
  #include <sys/time.h>
  int rb_profile_frames(int, int, unsigned long *, int *), ruby_native_thread_p(void), rb_during_gc(void);
  static volatile long samples;
  static void sample(int signal) {
    unsigned long frames[64];
    int lines[64];
    if (ruby_native_thread_p() && !rb_during_gc() && rb_profile_frames(0, 64, frames, lines) > 0) samples++;
  }
  long every(int microseconds) {
    struct itimerval timer = {{0, microseconds}, {0, microseconds}};
    signal(SIGALRM, sample);
    setitimer(ITIMER_REAL, &timer, 0);
    return samples;
  }
C

library = Dir.mktmpdir do |folder|
  File.write("#{folder}/sampler.c", SOURCE)
  system("cc", "-shared", "-fPIC", "-o", "#{folder}/sampler.so", "#{folder}/sampler.c", exception: true)
  Fiddle.dlopen("#{folder}/sampler.so")
end
every = Fiddle::Function.new(library["every"], [Fiddle::TYPE_INT], Fiddle::TYPE_LONG, need_gvl: true)

chain = Chain.warm(proc { it.to_s.center(5) })
results = []
results |= [chain.run(500)] until every.call(50) > 3000
every.call(0)
p results
