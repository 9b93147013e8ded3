require "yaml"
require_relative "../support/workload"

workload(100) { YAML.safe_load(YAML.dump(RECORDS), aliases: true) }
