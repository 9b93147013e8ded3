# Classes are removed and defined again in a loop, as in a Rails application under development.
require_relative "../../support/chain"

def load_application(version)
  Object.send(:remove_const, :App) if Object.const_defined?(:App)
  Object.class_eval <<~RUBY, "app.rb", 1
    module App
      RATE = #{version.even? ? version : version + 0.5}

      module Discount
        def price = super - #{version % 3}
      end

      class Item
        def initialize(size) = (#{"@version = #{version};" if version % 3 == 0} @size = size)
        def price = @size * RATE
      end

      class Offer < Item
        include Discount
      end

      def self.total(count) = count.times.sum { (it.odd? ? Item : Offer).new(it).price }
    end
  RUBY
end

# These outlive every version.
def request = App.total(40)
def price_of(item) = item.price

survivors = []
60.times do |version|
  load_application(version)
  survivors << App::Offer.new(version) if version % 12 == 0
  p [version, 35.times.sum { request }, 35.times.sum { survivors.sum { price_of(it) } }]
  GC.start if version % 10 == 5
  GC.compact if version == 30
end

totals = []
reloading = proc do |index|
  load_application(index) if index % 40 == 39
  totals << request
end
p Chain.warm.tap { it.hook = reloading }.run(200), totals.tally
