/** Turns a history's entries into the lines of an export. */

import { canReplaceOutputs, type PastCall, type PastEvent } from "@headgate/engine/replay";
import type { JsonObject } from "@headgate/policy";
import type { ToolUse } from "@headgate/schemas";
import { type HistoryEntry, UnreadableArguments } from "../history/entries.ts";
import { RecordedPolicies } from "../history/policies.ts";
import { fingerprintsForLine, type KeyedFingerprints } from "./fingerprints.ts";
import { findingsToLine, type WrittenLine } from "./format.ts";

/** Writes an export's entries in their order. It must be given the policies that its calls were under. */
export class TraceWriter {
  readonly #policies = new RecordedPolicies();
  #keyed: KeyedFingerprints;

  constructor({ hasTerms, hasNames }: KeyedFingerprints) {
    this.#keyed = { hasTerms, hasNames };
  }

  /** The state to start the next page's writer with. */
  get keyed(): KeyedFingerprints {
    return this.#keyed;
  }

  lineOf(entry: HistoryEntry): WrittenLine {
    if (entry.kind === "policy") this.#policies.add(entry);
    const findings = entry.kind === "output" ? entry.findings : null;
    // Only a policy that uses origins has a session's terms fingerprinted, and such a policy always records `written`.
    if (entry.kind === "prompt" || findings?.written) this.#keyed = { ...this.#keyed, hasTerms: true };
    const { hasTerms, hasNames } = this.#keyed;
    // These names were recorded for a shadow that is gone, and no call's line has a name to compare them with.
    if (entry.kind === "output" && findings && !hasNames)
      return lineOf({ ...entry, findings: { ...findings, names: [] } });
    if (entry.kind !== "call" || !(hasTerms || hasNames)) return lineOf(entry);
    const line = callOf(entry);
    if (!line.tool_params) return line;
    const policies = [entry.policyVersion, entry.pinnedVersion ?? entry.assessedVersion ?? 0].flatMap(
      (each) => this.#policies.at(each) ?? [],
    );
    return { ...line, ...fingerprintsForLine(entry, line.tool_params, policies, this.#keyed) };
  }
}

/** Gives an entry's line, without the fingerprints of a call. Fields that have their default value are left out. */
export function lineOf(entry: HistoryEntry): WrittenLine {
  switch (entry.kind) {
    case "policy":
      return { type: "policy", version: entry.version, policy: JSON.parse(entry.document ?? "null") };
    case "gap":
      return {
        type: "gap",
        at: timeOf(entry.atMs),
        lifetime_seconds: entry.lifetimeMs / 1000,
        item_lifetime_seconds: entry.itemLifetimeMs / 1000,
      };
    case "clear":
      return { type: "clear", ...eventFieldsOf(entry), session_id: entry.session };
    case "prompt":
      return {
        type: "prompt",
        ...eventFieldsOf(entry),
        agent_key: entry.agent,
        session_id: entry.session,
        prints: entry.fingerprints,
      };
    case "unlabelling":
      return { type: "store_clear", ...eventFieldsOf(entry), store: entry.store, item: entry.item };
    case "opening":
      return { type: "mandate", ...eventFieldsOf(entry), session_id: entry.session, until: timeOf(entry.untilMs) };
    case "dismissal": {
      const { session: session_id, factSequence: record_id, tags, count: repeats } = entry;
      return { type: "dismissal", ...eventFieldsOf(entry), session_id, record_id, tags: tags ?? undefined, repeats };
    }
    case "output": {
      const { use, tags, scan: scan_id, isOverdue } = entry;
      return {
        type: "output",
        ...eventFieldsOf(entry),
        ...useOf(use),
        tags,
        scan_id,
        overdue: isOverdue || undefined,
        gleaning: entry.findings ? findingsToLine(entry.findings) : undefined,
        masking: entry.masking ?? undefined,
        use_sanitized_output: entry.isReplaceable === canReplaceOutputs(use) ? undefined : entry.isReplaceable,
      };
    }
    case "call":
      return callOf(entry);
  }
}

function callOf(
  call: PastCall,
): Extract<WrittenLine, { type?: "call" | "superseded_call" }> & { tool_params?: JsonObject | undefined } {
  return {
    type: call.isSuperseded ? "superseded_call" : "call",
    ...eventFieldsOf(call),
    ...useOf(call.use),
    ...contentsOf(call),
    reference_labels: unlessEmpty(call.referenceLabels),
    action: call.recorded.action,
    rules: unlessEmpty(call.recorded.rules),
    approvals: call.approvals || undefined,
    approval_refused: call.isApprovalRefused || undefined,
    denied_by: call.denial ?? undefined,
    degraded: call.isDegraded || undefined,
    assessed_version: call.assessedVersion,
    tenant_mode: call.tenantMode === "enforce" ? undefined : call.tenantMode,
    flow_control_off: call.flowControlOff || undefined,
    pinned_version: call.pinnedVersion ?? undefined,
    engine_version: call.engineVersion,
  };
}

function contentsOf({ contents }: PastCall) {
  try {
    return { tool_params: contents.arguments?.(), resource: contents.resource() };
  } catch (error) {
    if (error instanceof UnreadableArguments) return { arguments_unreadable: true };
    throw error;
  }
}

function eventFieldsOf({ atMs, unconfirmedMs, sequence, policyVersion }: PastEvent) {
  return { at: timeOf(atMs), unconfirmed_ms: unconfirmedMs || undefined, sequence, policy_version: policyVersion };
}

function useOf(use: ToolUse) {
  return {
    agent_key: use.agent,
    session_id: use.session ?? undefined,
    user: use.user ?? undefined,
    key_session_id: use.keySession ?? undefined,
    tool_name: use.tool,
    route: use.route || undefined,
    tool_call_id: use.toolCallId || undefined,
    arguments_id: use.argumentsDigest ?? undefined,
    path: use.path,
  };
}

function unlessEmpty(list: readonly string[]): readonly string[] | undefined {
  return list.length === 0 ? undefined : list;
}

function timeOf(atMs: number): string {
  return new Date(atMs).toISOString();
}
