require "pp"
require_relative "../support/workload"

Shelf = Struct.new(:label, :records)

workload(100) { [40, 100].map { |width| PP.pp(Shelf.new(:top, RECORDS), +"", width) } }
