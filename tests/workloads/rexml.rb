require "rexml/document"
require_relative "../support/workload"

XML = "<stock>#{RECORDS.map { %(<item id="#{it["id"]}"><price>#{it["price"]}</price> &amp; more</item>) }.join}</stock>"

workload(60) do
  document = REXML::Document.new(XML)
  [REXML::XPath.match(document, "//item[@id > 5]/price").map(&:text), document.to_s]
end
