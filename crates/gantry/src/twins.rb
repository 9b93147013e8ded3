# Ruby twins of C iterators. Compiled code inlines them, and a side exit resumes them in the interpreter.
# This file is compiled but never run, and each `__name` call becomes a primitive that no redefinition can reach.

def each
  i = 0
  while __less(i, __length)
    yield __at(i)
    i = __add(i, 1)
  end
  self
end

def each_index
  i = 0
  while __less(i, __length)
    yield i
    i = __add(i, 1)
  end
  self
end

def each_with_index
  i = 0
  while __less(i, __length)
    yield __at(i), i
    i = __add(i, 1)
  end
  self
end

def each_with_object(memo)
  i = 0
  while __less(i, __length)
    yield __at(i), memo
    i = __add(i, 1)
  end
  memo
end

def reverse_each
  i = __length
  while __less(0, i)
    i = __add(i, -1)
    yield __at(i)
    i = __length if __less(__length, i)
  end
  self
end

def map
  result = __new_array(__length)
  i = 0
  while __less(i, __length)
    __push(result, yield(__at(i)))
    i = __add(i, 1)
  end
  result
end

def select
  result = __new_array(__length)
  i = 0
  while __less(i, __length)
    __push(result, __at_or_nil(i)) if yield __at(i)
    i = __add(i, 1)
  end
  result
end

def reject
  result = __new_array(0)
  i = 0
  while __less(i, __length)
    element = __at(i)
    __push(result, element) unless yield element
    i = __add(i, 1)
  end
  result
end

def any?
  i = 0
  while __less(i, __length)
    return true if yield __at(i)
    i = __add(i, 1)
  end
  false
end

def all?
  i = 0
  while __less(i, __length)
    return false unless yield __at(i)
    i = __add(i, 1)
  end
  true
end

def none?
  i = 0
  while __less(i, __length)
    return false if yield __at(i)
    i = __add(i, 1)
  end
  true
end

def count
  count = i = 0
  while __less(i, __length)
    count = __add(count, 1) if yield __at(i)
    i = __add(i, 1)
  end
  count
end

def find
  i = 0
  while __less(i, __length)
    element = __at(i)
    return element if yield element
    i = __add(i, 1)
  end
  nil
end

def index
  i = 0
  while __less(i, __length)
    return i if yield __at(i)
    i = __add(i, 1)
  end
  nil
end

def inject(memo)
  i = 0
  while __less(i, __length)
    memo = yield memo, __at(i)
    i = __add(i, 1)
  end
  memo
end

def reduce
  memo = __at_or_nil(0)
  i = 1
  while __less(i, __length)
    memo = yield memo, __at(i)
    i = __add(i, 1)
  end
  memo
end

def generate(size)
  i = 0
  while __less(i, size)
    __push(self, yield(i))
    i = __add(i, 1)
  end
  self
end

def count_up(i, last, step)
  until __less(last, i)
    yield i
    i = __add(i, step)
  end
  self
end

def count_down(i, last, step)
  until __less(i, last)
    yield i
    i = __add(i, step)
  end
  self
end

def map_range(i, last)
  result = __new_array(0)
  until __less(last, i)
    __push(result, yield(i))
    i = __add(i, 1)
  end
  result
end

def inject_range(i, last, memo)
  until __less(last, i)
    memo = yield memo, i
    i = __add(i, 1)
  end
  memo
end

def each_pair
  has_begun = __begin_iteration
  place = -1
  yield [__entry_part(place, 0), __entry_part(place, 1)] while __less(-1, place = __next_place(place))
  self
ensure
  __end_iteration(has_begun)
end

def each_key
  has_begun = __begin_iteration
  place = -1
  yield __entry_part(place, 0) while __less(-1, place = __next_place(place))
  self
ensure
  __end_iteration(has_begun)
end

def each_value
  has_begun = __begin_iteration
  place = -1
  yield __entry_part(place, 1) while __less(-1, place = __next_place(place))
  self
ensure
  __end_iteration(has_begun)
end

def yield_value(value) = yield(value)
