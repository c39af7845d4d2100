/** The enumerations and small records that many of the other records share. */

import { bytes, enumeration, type Infer, long, record, string } from "../builder.ts";

export const KEY_SCOPES = ["admin", "approver", "harness", "runtime"] as const;
export const AGENT_STATUSES = ["active", "inactive", "disabled"] as const;
export const MODES = ["enforce", "monitor"] as const;

/** The most by which two healthy hosts' clocks differ. Anything dated further ahead came from a wrong clock. */
export const CLOCK_SKEW_MS_MAX = 60_000;

export const Classification = enumeration("Classification", ["public", "internal", "confidential", "restricted"]);
export const Exposure = enumeration("Exposure", ["internal", "external", "unknown", "public"]);
export const Mode = enumeration("Mode", MODES);
export const AgentStatus = enumeration("AgentStatus", AGENT_STATUSES);

export const KeyScope = enumeration("KeyScope", KEY_SCOPES);
export type KeyScope = Infer<typeof KeyScope>;

/** The names of the entry points by which a call or an output can reach Headgate. These are not URLs. Each has a row in `ENTRY_POINTS`. */
export const PATHS = [
  "tool_check",
  "tool_output",
  "simulate",
  "cap_mint",
  "mcp_tools_call",
  "mcp_request",
  "mcp_result",
  "hook_call",
  "hook_output",
] as const;
export const Path = enumeration("Path", PATHS);

/** What the caller behind an entry point can do. The engine asks about these, and never tests an entry point's name. */
type EntryPointTraits = {
  /** Headgate makes the call itself, so it can enforce a mandate and swap references for their values. */
  readonly relaysCall?: true;
  /** Headgate fetched the output itself, so it always has the arguments, and can record a server's own descriptions. */
  readonly relaysOutput?: true;
  /** The caller has no place for a grant. After an approval it just repeats the call, which then uses that approval. */
  readonly repeatsAfterApproval?: true;
  /** The caller asks for a resource, a prompt or the like, so the agent's list of tools does not apply. */
  readonly callsNoTool?: true;
  /** The caller always gives the model a masked output in place of the original. */
  readonly canReplaceOutput?: true;
};

/** The traits of each entry point, by the `path` of a `ToolUse`. */
export const ENTRY_POINTS: Readonly<Record<(typeof PATHS)[number], EntryPointTraits>> = {
  tool_check: {},
  tool_output: {},
  simulate: {},
  cap_mint: {},
  mcp_tools_call: { relaysCall: true, repeatsAfterApproval: true },
  mcp_request: { relaysCall: true, repeatsAfterApproval: true, callsNoTool: true },
  mcp_result: { relaysOutput: true, canReplaceOutput: true },
  hook_call: { repeatsAfterApproval: true },
  hook_output: { canReplaceOutput: true },
};

export const Evidence = enumeration("Evidence", ["authorized", "observed", "simulated", "merged"]);

export const EventId = record("EventId", "A sender has a random name, and numbers its events from 1.", {
  sender: string,
  number: long,
});
export type EventId = Infer<typeof EventId>;

/** An event id as text, in the form `sender.number`. */
export function formatEventId(id: EventId): string {
  return `${id.sender}.${id.number}`;
}

export const Sealed = record("Sealed", "AES-256-GCM under a key derived from the named one and the salt.", {
  keyId: string,
  salt: bytes,
  nonce: long,
  ciphertext: bytes,
});
export type Sealed = Infer<typeof Sealed>;
