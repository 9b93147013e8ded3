# Ruby twins of C iterators. Compiled code inlines them, and a side exit resumes them in the interpreter.
# This file is compiled but never run, and each `__name` call becomes a primitive that no redefinition can reach.
#
# Most walk the Array `items` from index `i`, or if that is nil, the numbers from `i` to `last`.

def each(items, i, last, result)
  while __has(items, i, last)
    yield __item(items, i)
    i = __add(i, 1)
  end
  result
end

def each_index(items, i, last)
  while __has(items, i, last)
    yield i
    i = __add(i, 1)
  end
  items
end

def each_with_index(items, i, last, result, index)
  while __has(items, i, last)
    yield __item(items, i), index
    index = __add(index, 1)
    i = __add(i, 1)
  end
  result
end

def each_with_object(items, i, last, memo)
  while __has(items, i, last)
    yield __item(items, i), memo
    i = __add(i, 1)
  end
  memo
end

def map(items, i, last)
  result = __new_array(__length(items))
  while __has(items, i, last)
    __push(result, yield(__item(items, i)))
    i = __add(i, 1)
  end
  result
end

def map_with_index(items, i, last, index)
  result = __new_array(__length(items))
  while __has(items, i, last)
    __push(result, yield(__item(items, i), index))
    index = __add(index, 1)
    i = __add(i, 1)
  end
  result
end

def filter_map(items, i, last)
  result = __new_array(0)
  while __has(items, i, last)
    value = yield __item(items, i)
    __push(result, value) if value
    i = __add(i, 1)
  end
  result
end

# Array's own, which reads the element again.
def select_in_array(items, i, last)
  result = __new_array(__length(items))
  while __has(items, i, last)
    __push(result, __item_or_nil(items, i)) if yield __item(items, i)
    i = __add(i, 1)
  end
  result
end

def select(items, i, last)
  result = __new_array(0)
  while __has(items, i, last)
    item = __item(items, i)
    __push(result, item) if yield item
    i = __add(i, 1)
  end
  result
end

def reject(items, i, last)
  result = __new_array(0)
  while __has(items, i, last)
    item = __item(items, i)
    __push(result, item) unless yield item
    i = __add(i, 1)
  end
  result
end

def partition(items, i, last)
  chosen = __new_array(0)
  others = __new_array(0)
  while __has(items, i, last)
    item = __item(items, i)
    __push(yield(item) ? chosen : others, item)
    i = __add(i, 1)
  end
  [chosen, others]
end

def any?(items, i, last)
  while __has(items, i, last)
    return true if yield __item(items, i)
    i = __add(i, 1)
  end
  false
end

def all?(items, i, last)
  while __has(items, i, last)
    return false unless yield __item(items, i)
    i = __add(i, 1)
  end
  true
end

def none?(items, i, last)
  while __has(items, i, last)
    return false if yield __item(items, i)
    i = __add(i, 1)
  end
  true
end

def count(items, i, last)
  count = 0
  while __has(items, i, last)
    count = __add(count, 1) if yield __item(items, i)
    i = __add(i, 1)
  end
  count
end

def find(items, i, last)
  while __has(items, i, last)
    item = __item(items, i)
    return item if yield item
    i = __add(i, 1)
  end
  nil
end

def index(items, i, last)
  while __has(items, i, last)
    return i if yield __item(items, i)
    i = __add(i, 1)
  end
  nil
end

def inject(items, i, last, memo)
  while __has(items, i, last)
    memo = yield memo, __item(items, i)
    i = __add(i, 1)
  end
  memo
end

def reduce(items, i, last)
  return unless __has(items, i, last)

  memo = __item(items, i)
  i = __add(i, 1)
  while __has(items, i, last)
    memo = yield memo, __item(items, i)
    i = __add(i, 1)
  end
  memo
end

def generate(items, i, last)
  while __has(items, i, last)
    __push(self, yield(i))
    i = __add(i, 1)
  end
  self
end

def reverse_each
  i = __length(self)
  while __less(0, i)
    i = __add(i, -1)
    yield __item(self, i)
    i = __length(self) if __less(__length(self), i)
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

def each_byte
  i = 0
  while __less(i, __bytesize(self))
    yield __byte(i)
    i = __add(i, 1)
  end
  self
end

def each_char(text)
  i = 0
  while __less(i, __bytesize(text))
    character = __character(text, i)
    i = __add(i, __bytesize(character))
    yield character
  end
  self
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
