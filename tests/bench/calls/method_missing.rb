require_relative "../../support/bench"

class Settings
  def initialize = @values = { width: 3, height: 4 }
  def method_missing(name, scale = 1) = @values[name] * scale
end

SETTINGS = Settings.new

bench_sum "SETTINGS.width + SETTINGS.height(i)"
