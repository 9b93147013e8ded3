require_relative "../../support/bench"

class Heap
  def initialize(&priority)
    @items = []
    @priority = priority
  end

  def empty? = @items.empty?

  def push(item)
    index = @items.size
    @items << item
    while index > 0 && before?(index, parent = (index - 1) / 2)
      swap(index, parent)
      index = parent
    end
  end

  def pop
    swap(0, -1)
    top = @items.pop
    index = 0
    while (child = index * 2 + 1) < @items.size
      child += 1 if child + 1 < @items.size && before?(child + 1, child)
      break unless before?(child, index)

      swap(index, child)
      index = child
    end
    top
  end

  private

  def before?(a, b) = @priority.call(@items[a]) < @priority.call(@items[b])
  def swap(a, b) = (@items[a], @items[b] = @items[b], @items[a])
end

Edge = Struct.new(:to, :cost)
SIZE = 900
GRAPH = Array.new(SIZE) { |from| [1, 30, 71, 450].map { Edge.new((from + it) % SIZE, (from * it) % 17 + 1) } }

def distances(start)
  best = Array.new(SIZE)
  queue = Heap.new { |_node, distance| distance }
  queue.push([start, best[start] = 0])
  until queue.empty?
    node, distance = queue.pop
    next if distance > best[node]

    GRAPH[node].each do |edge|
      total = distance + edge.cost
      queue.push([edge.to, best[edge.to] = total]) if best[edge.to].nil? || total < best[edge.to]
    end
  end
  best
end

bench { distances(0).sum }
