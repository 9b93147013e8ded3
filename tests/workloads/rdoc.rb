require "rdoc"
require_relative "../support/workload"

MARKUP = <<~TEXT
  = Stock

  A *bold* claim, an _emphatic_ one, and some +code+.

  * first item
  * second item
    1. nested

  [label] a description

    verbatim text
TEXT
MARKDOWN = "# Stock\n\nSome *emphasis* and `code`.\n\n- one\n- two\n\n> A quotation.\n"

workload(60) do
  html = RDoc::Markup::ToHtml.new(RDoc::Options.new)
  [html.convert(MARKUP), RDoc::Markup::ToRdoc.new.convert(MARKUP), RDoc::Markdown.parse(MARKDOWN).accept(html)]
end
