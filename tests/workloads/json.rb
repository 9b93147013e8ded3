require "json"
require_relative "../support/workload"

class Entry
  def initialize(fields) = @fields = fields
  def to_json(*) = @fields.to_json(*)
end

workload(300) do
  text = JSON.pretty_generate(RECORDS.map { Entry.new(it) })
  [JSON.parse(text, symbolize_names: true), JSON.load(text, ->(value) { value.is_a?(Float) ? value.round : value })]
end
