import { bytes, enumeration, type Infer, long, record, string } from "../builder.ts";

export const KEY_SCOPES = ["admin", "approver", "harness", "runtime"] as const;
export const AGENT_STATUSES = ["active", "inactive", "disabled"] as const;
export const MODES = ["enforce", "monitor"] as const;

/** More than the clocks of two hosts normally differ by. What is dated further ahead came from a wrong clock. */
export const CLOCK_SKEW_MS_MAX = 60_000;

export const Classification = enumeration("Classification", ["public", "internal", "confidential", "restricted"]);
export const Exposure = enumeration("Exposure", ["internal", "external", "unknown", "public"]);
export const Mode = enumeration("Mode", MODES);
export const AgentStatus = enumeration("AgentStatus", AGENT_STATUSES);

export const KeyScope = enumeration("KeyScope", KEY_SCOPES);
export type KeyScope = Infer<typeof KeyScope>;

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
export const Evidence = enumeration("Evidence", ["authorized", "observed", "simulated", "merged"]);

export const EventId = record("EventId", "A sender has a random name, and numbers its events from 1.", {
  sender: string,
  number: long,
});
export type EventId = Infer<typeof EventId>;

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
