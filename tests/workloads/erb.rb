require "erb"
require_relative "../support/workload"

SOURCE = <<~HTML
  <h1><%= title %></h1>
  <%- records.each_with_index do |record, index| -%>
    <p class="<%= index.even? ? "even" : "odd" %>"><%= ERB::Util.h(record["name"]) %>: <%= record["price"] %></p>
    <%# Only some records have tags. %>
    <%- unless record["tags"].empty? -%><%= record["tags"].join(", ") %><%- end -%>
  <%- end -%>
HTML

class Page
  ERB.new(SOURCE, trim_mode: "-").def_method(self, "render(title, records)")
end

workload(300) { [ERB.new(SOURCE, trim_mode: "-").src, Page.new.render("Stock", RECORDS)] }
