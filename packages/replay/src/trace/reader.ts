/** Turns the parsed lines of a trace into a history's entries. */

import { hash } from "node:crypto";
import { ENGINE_VERSION } from "@headgate/engine";
import { canReplaceOutputs, type PastCall } from "@headgate/engine/replay";
import { itemName, type JsonObject, promptFingerprints, UNSCANNED_TAG } from "@headgate/policy";
import type { OutputFindings, ToolUse } from "@headgate/schemas";
import { stringify } from "safe-stable-stringify";
import { type HistoryEntry, type OutputEntry, UnreadableArguments } from "../history/entries.ts";
import { fingerprintFrom, plainFingerprint } from "./fingerprints.ts";
import { findingsFromLine, type TraceLine } from "./format.ts";

type LineOf<Type> = Extract<TraceLine, { type?: Type }>;
/** A line for a call or an output. */
export type ToolUseLine = LineOf<"call" | "superseded_call" | "output">;
type EventLine = ToolUseLine | LineOf<"clear" | "mandate" | "dismissal" | "prompt" | "store_clear">;
type EventPosition = Pick<PastCall, "sequence" | "atMs" | "unconfirmedMs" | "policyVersion">;

/**
 * The result of scanning a line's `tool_output`: its tags under each policy, and its findings. `baseline` is null
 * unless the baseline has patterns of its own.
 */
export type ScanResult = {
  readonly candidate: readonly string[];
  readonly baseline: readonly string[] | null;
  readonly findings: OutputFindings | null;
};

const EMPTY_SCAN: ScanResult = { candidate: [], baseline: null, findings: null };

/** Whether the line includes an output's text, which must then be scanned. */
export function hasOutputText(line: TraceLine): line is ToolUseLine {
  return "tool_output" in line && line.tool_output !== undefined;
}

/** Reads the lines of one trace in order. It numbers them, and gives a line with no time the time of the one before. */
export class TraceReader {
  #sequence = 0;
  #atMs = 0;

  entriesOf(line: TraceLine, scan: ScanResult = EMPTY_SCAN): HistoryEntry[] {
    switch (line.type) {
      case "start":
      case "end":
        return [];
      case "policy":
        return [{ kind: "policy", version: line.version, document: line.policy && JSON.stringify(line.policy) }];
      case "gap":
        return [
          {
            kind: "gap",
            atMs: line.at,
            lifetimeMs: line.lifetime_seconds * 1000,
            itemLifetimeMs: line.item_lifetime_seconds * 1000,
          },
        ];
      case "clear":
        return [{ kind: "clear", ...this.#nextPosition(line), session: line.session_id }];
      case "prompt": {
        const { agent_key, session_id: session, prompt = "" } = line;
        const fingerprints = line.prints ?? promptFingerprints(prompt, plainFingerprint).fingerprints;
        return [{ kind: "prompt", ...this.#nextPosition(line), agent: agent_key ?? "", session, fingerprints }];
      }
      case "store_clear": {
        const item = line.item ?? plainFingerprint(itemName(line.name ?? ""));
        return [{ kind: "unlabelling", ...this.#nextPosition(line), store: line.store, item }];
      }
      case "mandate":
        return [{ kind: "opening", ...this.#nextPosition(line), session: line.session_id, untilMs: line.until }];
      case "dismissal": {
        const { session_id: session, record_id: factSequence, tags = null, repeats: count } = line;
        return [{ kind: "dismissal", ...this.#nextPosition(line), session, factSequence, tags, count }];
      }
      case "output":
        return [outputOf(line, this.#nextPosition(line), useOf(line, line.path ?? "tool_output"), scan)];
      default: {
        const call = callOf(line, this.#nextPosition(line));
        if (line.tags === undefined && !hasOutputText(line)) return [call];
        return [call, outputOf(line, this.#nextPosition(line), { ...call.use, path: "tool_output" }, scan)];
      }
    }
  }

  #nextPosition({ at, unconfirmed_ms, sequence = 0, policy_version }: EventLine): EventPosition {
    this.#sequence = Math.max(sequence, this.#sequence + 1);
    this.#atMs = at ?? this.#atMs;
    return { sequence: this.#sequence, atMs: this.#atMs, unconfirmedMs: unconfirmed_ms, policyVersion: policy_version };
  }
}

/** Gives a line's arguments. It is null for an output that comes without them. */
export function argumentsOf(line: ToolUseLine): JsonObject | null {
  return line.tool_params ?? (line.type === "output" ? null : {});
}

function useOf(line: ToolUseLine, path: ToolUse["path"]): ToolUse {
  const args = argumentsOf(line);
  return {
    agent: line.agent_key ?? "",
    session: line.session_id || null,
    keySession: line.key_session_id || null,
    user: line.user || null,
    instance: null,
    tool: line.tool_name,
    route: line.route ?? "",
    toolCallId: line.tool_call_id ?? "",
    argumentsDigest: line.arguments_id ?? (args && hash("sha256", stringify(args), "base64url")),
    path,
  };
}

function callOf(
  line: LineOf<"call" | "superseded_call">,
  { sequence, atMs, unconfirmedMs, policyVersion }: EventPosition,
): PastCall {
  const open = (): JsonObject => {
    if (line.arguments_unreadable) throw new UnreadableArguments();
    return line.tool_params ?? {};
  };
  return {
    kind: "call",
    sequence,
    atMs,
    unconfirmedMs,
    policyVersion,
    use: useOf(line, line.path ?? "tool_check"),
    contents: { arguments: open, resource: () => line.resource, fingerprint: (scope) => fingerprintFrom(line, scope) },
    assessment: null,
    referenceLabels: line.reference_labels,
    denial: line.denied_by ?? null,
    tenantMode: line.tenant_mode,
    approvals: line.approvals,
    isApprovalRefused: line.approval_refused,
    isDegraded: line.degraded,
    isSuperseded: line.type === "superseded_call",
    assessedVersion: line.assessed_version,
    flowControlOff: line.flow_control_off,
    pinnedVersion: line.pinned_version ?? null,
    engineVersion: line.engine_version ?? ENGINE_VERSION,
    recorded: { action: line.action, rules: line.rules },
  };
}

function outputOf(line: ToolUseLine, position: EventPosition, use: ToolUse, scan: ScanResult): OutputEntry {
  const isOverdue = line.type === "output" && line.overdue;
  const tagsWith = (more: readonly string[]) =>
    isOverdue ? [UNSCANNED_TAG] : [...new Set([...(line.tags ?? []), ...more])].sort();
  const output: OutputEntry = {
    kind: "output",
    ...position,
    use,
    tags: tagsWith(scan.candidate),
    findings: isOverdue
      ? null
      : (scan.findings ?? (line.type === "output" && line.gleaning ? findingsFromLine(line.gleaning) : null)),
    masking: (line.type === "output" && line.masking) || null,
    isReplaceable: line.use_sanitized_output ?? canReplaceOutputs(use),
    scan: (line.type === "output" && line.scan_id) || `line ${position.sequence}`,
    isOverdue,
    isScannedAfresh: hasOutputText(line),
  };
  return scan.baseline ? { ...output, baselineTags: tagsWith(scan.baseline) } : output;
}
