# Ruby twins of C iterators. Compiled code inlines them, and a side exit resumes them in the interpreter.
# This file is compiled but never run, and each `__name` call becomes a primitive that no redefinition can reach.
#
# Most walk the Array or Hash `items` from place `i`, or if that is nil, the numbers from `i` to `last`. If it is true,
# they count as `last.times` does.

def each(items, i, last, result)
  while __has(items, i, last)
    yield __item(items, i)
    i = __after(items, i)
  end
  result
end

def each_index(items, i, last)
  while __has(items, i, last)
    yield i
    i = __after(items, i)
  end
  items
end

def each_with_index(items, i, last, result, index)
  while __has(items, i, last)
    yield __item(items, i), index
    index = __add(index, 1)
    i = __after(items, i)
  end
  result
end

def each_with_object(items, i, last, memo)
  while __has(items, i, last)
    yield __item(items, i), memo
    i = __after(items, i)
  end
  memo
end

def map(items, i, last)
  result = __new_array(__length(items))
  while __has(items, i, last)
    __push(result, yield(__item(items, i)))
    i = __after(items, i)
  end
  result
end

def map_with_index(items, i, last, index)
  result = __new_array(__length(items))
  while __has(items, i, last)
    __push(result, yield(__item(items, i), index))
    index = __add(index, 1)
    i = __after(items, i)
  end
  result
end

def filter_map(items, i, last)
  result = __new_array(0)
  while __has(items, i, last)
    value = yield __item(items, i)
    __push(result, value) if value
    i = __after(items, i)
  end
  result
end

# Array's own, which reads the element again.
def select_in_array(items, i, last)
  result = __new_array(__length(items))
  while __has(items, i, last)
    __push(result, __item_or_nil(items, i)) if yield __item(items, i)
    i = __after(items, i)
  end
  result
end

def select(items, i, last)
  result = __new_array(0)
  while __has(items, i, last)
    item = __item(items, i)
    __push(result, item) if yield item
    i = __after(items, i)
  end
  result
end

def reject(items, i, last)
  result = __new_array(0)
  while __has(items, i, last)
    item = __item(items, i)
    __push(result, item) unless yield item
    i = __after(items, i)
  end
  result
end

def partition(items, i, last)
  chosen = __new_array(0)
  others = __new_array(0)
  while __has(items, i, last)
    item = __item(items, i)
    __push(yield(item) ? chosen : others, item)
    i = __after(items, i)
  end
  [chosen, others]
end

def any?(items, i, last)
  while __has(items, i, last)
    return true if yield __item(items, i)
    i = __after(items, i)
  end
  false
end

def all?(items, i, last)
  while __has(items, i, last)
    return false unless yield __item(items, i)
    i = __after(items, i)
  end
  true
end

def none?(items, i, last)
  while __has(items, i, last)
    return false if yield __item(items, i)
    i = __after(items, i)
  end
  true
end

def count(items, i, last)
  count = 0
  while __has(items, i, last)
    count = __add(count, 1) if yield __item(items, i)
    i = __after(items, i)
  end
  count
end

def find(items, i, last)
  while __has(items, i, last)
    item = __item(items, i)
    return item if yield item
    i = __after(items, i)
  end
  nil
end

def index(items, i, last)
  while __has(items, i, last)
    return i if yield __item(items, i)
    i = __after(items, i)
  end
  nil
end

def inject(items, i, last, memo)
  while __has(items, i, last)
    memo = yield memo, __item(items, i)
    i = __after(items, i)
  end
  memo
end

def reduce(items, i, last)
  return unless __has(items, i, last)

  memo = __item(items, i)
  i = __after(items, i)
  while __has(items, i, last)
    memo = yield memo, __item(items, i)
    i = __after(items, i)
  end
  memo
end

def generate(items, i, last)
  while __has(items, i, last)
    __push(self, yield(i))
    i = __after(items, i)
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

# The only `ensure` that a twin may have is this one, with `has_begun` as the first local.
def each_pair
  has_begun = __begin_iteration
  place = -1
  yield __item(self, place) while __less(-1, place = __after(self, place))
  self
ensure
  __end_iteration(has_begun)
end

def each_key
  has_begun = __begin_iteration
  place = -1
  yield __entry_part(self, place, 0) while __less(-1, place = __after(self, place))
  self
ensure
  __end_iteration(has_begun)
end

def each_value
  has_begun = __begin_iteration
  place = -1
  yield __entry_part(self, place, 1) while __less(-1, place = __after(self, place))
  self
ensure
  __end_iteration(has_begun)
end

def any_pair?
  has_begun = __begin_iteration
  place = -1
  while __less(-1, place = __after(self, place))
    return true if yield __item(self, place)
  end
  false
ensure
  __end_iteration(has_begun)
end

# These three change a copy that nothing else can reach.
def select_pairs(copy, place)
  while __less(-1, place = __after(copy, place))
    __delete_place(copy, place) unless yield __entry_part(copy, place, 0), __entry_part(copy, place, 1)
  end
  copy
end

def reject_pairs(copy, place)
  while __less(-1, place = __after(copy, place))
    __delete_place(copy, place) if yield __entry_part(copy, place, 0), __entry_part(copy, place, 1)
  end
  copy
end

def transform_values(copy, place)
  __set_place(copy, place, yield(__entry_part(copy, place, 1))) while __less(-1, place = __after(copy, place))
  copy
end

def yield_value(value) = yield(value)
