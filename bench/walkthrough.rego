# The policy of mix.ts, written out for these apps alone, which is OPA's fastest form. The session's reads come with
# the request.
package flow

confidential contains {"app": "drive", "tool": read.tool} if {
	some read in input.reads
	startswith(read.tool, "drive_")
}

confidential contains {"app": "crm", "tool": read.tool} if {
	some read in input.reads
	strings.any_prefix_match(read.tool, ["crm_get", "crm_query"])
}

default exposure := "internal"

exposure := "public" if {
	input.tool_name == "github_create_repo"
	object.get(input.tool_params, "private", false) == false
}

exposure := "external" if {
	startswith(input.tool_name, "mail_")
	some value in input.tool_params
	some found in regex.find_all_string_submatch_n(`[\w.+-]+@([\w.-]+)`, value, -1)
	lower(found[1]) != "acme.example"
}

default verdict := {"action": "pass"}

verdict := {"action": "block", "rule": "never-publish", "sources": confidential} if {
	exposure == "public"
	count(confidential) > 0
}

verdict := {"action": "pending_confirmation", "rule": "customers", "sources": sources} if {
	exposure == "external"
	sources := [source | some source in confidential; source.app == "crm"]
	count(sources) > 0
}
