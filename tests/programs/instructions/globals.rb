# Global variables that stop being plain while code that uses them is compiled.
require_relative "../../support/steady"

$total = 0
$other = 100
def bump = $total += 1
def unset = $never_set

steady("plain") { bump > 0 }
hot("unset") { unset }
$never_set = 1
hot("set") { unset }

seen = []
trace_var(:$total) { seen << it }
hot("traced") { bump == seen.last }
untrace_var(:$total)

alias $total $other
hot("aliased") { bump == $other }
alias $total $.
hot("hooked") { bump == $. }
alias $total $$
hot("read-only") { bump }
