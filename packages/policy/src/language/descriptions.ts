/** The descriptions of a policy's fields, which editors and the OpenAPI document show. */

import type { z } from "zod";
import { OPERATORS } from "./operators.ts";

/** A key of the form `section.field` takes precedence over the bare name of the field. */
const DESCRIPTIONS: Readonly<Record<string, string>> = {
  description: "A note for people",
  enabled: "False turns it off",
  mode: "monitor reports what it would do, and allows the call",
  fail_closed: "Block a call that the policy concerns when it cannot be judged. With false, it goes ahead.",
  session_ttl_seconds: "How long an idle session is remembered. Without it, 30 days.",
  principal_scope: "Who carries reads across sessions",
  principal_window_seconds: "How long a principal carries its reads",
  default_exposure: "The lowest exposure of any call",
  tag_classifications: "The classification that each tag gives",
  tag_patterns: "Your own regexes for each tag",
  "policy.apps": "Named groups of tools, and the labels that their reads give",
  unmatched_tools: "What to assume of a tool that no app matches",
  resources: "Labels for one repository, path or table",
  stores: "Places where labels follow written data",
  trusted_domains: "Domains whose addresses and links are trusted",
  trusted_fields: "Fields of outputs that vouch for a value",
  exposure_rules: "When a call sends data outside, by its arguments",
  rules: "What may not go where",
  references: "Ids that the gateway swaps for opaque tokens",

  apps: "Names of apps in this policy",
  tools: "Globs of tool names, such as crm_*",
  routes: "Names of MCP routes",
  servers: "Names that agents put before these tools, such as github in github__get_me",
  agents: "Ids of the calling agents",
  classification: "The classification that a read gives",
  untrusted: "True if an outsider can put text in what is read",
  tags: "The tags that a read gives",
  source_tools: "Globs of the tools that count as reads; by default all do",
  exposure: "The lowest exposure of such a call",
  "destination.exposure": "The call's exposure; external does not include public",
  "unless.exposure": "The call's exposure",

  param: "The path of an argument, or a list of paths",
  result: "A path in the tool's output",
  as: "Read the values as links, hosts, paths or parts of a shell command",
  ...Object.fromEntries(OPERATORS.map(({ name, description }) => [name, description])),
  missing: "True if the argument is absent, false if it is present",
  from: "A value has one of these origins",
  not_from: "A value has none of these origins",
  when: "Conditions that must all hold",
  unless: "Exceptions, of which any one lifts the entry",

  id: "The rule's unique name",
  source: "What the session must have read",
  classifications: "The read has one of these classifications",
  min_classification: "The read has this classification or a higher one",
  "source.tags": "The read has one of these tags",
  reference_labels: "A reference in the call has one of these labels",
  after: "Fire only after an untrusted read, or with no read at all",
  destination: "Where the call goes; all that is set must match",
  action: "What becomes of the call; the strongest action wins",
  message: "Replaces the generated message",
  safe_alternatives: "Tools to suggest when this rule stops a call",
  min_approvals: "How many distinct approvers a held call needs",
  approval_ttl_seconds: "How long a request lasts",

  access: "Whether the session takes the labels, the call sends them, or both",
  mask_values:
    "Replace every value in the output with a placeholder. The session then does without this entry's labels.",
  mask_tags: "Replace the findings of these tags in the output with placeholders",
  fields: "Paths in the output that are trusted",
  reads: "Calls that take an item's labels",
  writes: "Calls that give an item their session's labels",
  sends: "Calls that are judged as if they had read the item",
  keep_days: "How long an item keeps its labels",

  "references.action": "The name that a mandate's permissions and budgets match",
  resource_kind: "The kind of resource that a mandate's permissions match",
  takes: "Arguments that must be tokens",
  issues: "Fields of a result that become tokens",
  "takes.param": "The path of the argument",
  field: "The path in the result",
  kind: "The kind of reference",
  labels: "Labels that the token carries",
};

/** Adds a description to every field of the policy's JSON Schema, in place. */
export function describeFields(schema: z.core.JSONSchema._JSONSchema | undefined, section = "policy"): void {
  if (typeof schema !== "object") return;
  for (const inner of [schema.anyOf, schema.items, schema.additionalProperties].flat()) describeFields(inner, section);
  for (const [name, field] of Object.entries(schema.properties ?? {})) {
    if (typeof field === "object") field.description = DESCRIPTIONS[`${section}.${name}`] ?? DESCRIPTIONS[name];
    describeFields(field, name);
  }
}
