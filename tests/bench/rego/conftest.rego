package main

deny contains violation if {
	some file in input
	some violation in data.guardrails.violations(file.contents)
}
