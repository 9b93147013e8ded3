# Twins that may call other methods. A backtrace would drop the C methods that a core Ruby frame calls, so each call
# site gets its own copy, which claims the site's file and line.

# For a C method that only waits for the next one.
def wait = nil

# The same, while a Hash is walked.
def wait_for_hash(has_begun)
  nil
ensure
  __end_iteration(has_begun)
end

def sum(items, i, last, state)
  while __has(items, i, last)
    __sum_add(state, yield(__item(items, i)))
    i = __after(items, i)
  end
  __sum_result(state)
end

def sum_pairs(has_begun, state)
  has_begun = __begin_iteration
  place = -1
  __sum_add(state, yield(__item(self, place))) while __less(-1, place = __after(self, place))
  __sum_result(state)
ensure
  __end_iteration(has_begun)
end

def min_by(items, i, last)
  best = best_key = has_best = nil
  while __has(items, i, last)
    item = __item(items, i)
    key = yield item
    if has_best ? __less(__compare(key, best_key), 0) : true
      best = item
      best_key = key
      has_best = true
    end
    i = __after(items, i)
  end
  best
end

def max_by(items, i, last)
  best = best_key = has_best = nil
  while __has(items, i, last)
    item = __item(items, i)
    key = yield item
    if has_best ? __less(0, __compare(key, best_key)) : true
      best = item
      best_key = key
      has_best = true
    end
    i = __after(items, i)
  end
  best
end

def flat_map(items, i, last)
  result = __new_array(0)
  while __has(items, i, last)
    __append_flat(result, yield(__item(items, i)))
    i = __after(items, i)
  end
  result
end

def group_by(items, i, last)
  groups = {}
  while __has(items, i, last)
    item = __item(items, i)
    __group(groups, yield(item), item)
    i = __after(items, i)
  end
  groups
end

def map!(items, i, last)
  while __has(items, i, last)
    __store(items, i, yield(__item(items, i)))
    i = __after(items, i)
  end
  items
end

def less(other) = __less(__order(self <=> other, other), 0)

def less_or_equal(other) = __less(__order(self <=> other, other), 1)

def greater(other) = __less(0, __order(self <=> other, other))

def greater_or_equal(other) = __less(-1, __order(self <=> other, other))

def between?(low, high) = __less(-1, __order(self <=> low, low)) && __less(__order(self <=> high, high), 1)
