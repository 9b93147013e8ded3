require "csv"
require_relative "../support/workload"

workload(100) do
  text = CSV.generate(headers: RECORDS.first.keys, write_headers: true) { |csv| RECORDS.each { csv << it } }
  CSV.parse(text, headers: true, converters: :numeric).map(&:to_h)
end
