import { hash } from "node:crypto";
import { canReplaceOutputs, ENGINE_VERSION, type PastCall } from "@headgate/engine";
import { itemName, type JsonObject, promptFingerprints, UNSCANNED_TAG } from "@headgate/policy";
import type { OutputFindings, ToolUse } from "@headgate/schemas";
import { stringify } from "safe-stable-stringify";
import { type Entry, type OutputEntry, UnreadableArguments } from "../history/entries.ts";
import { fingerprintFrom, plainFingerprint } from "./fingerprints.ts";
import type { TraceLine } from "./format.ts";
import { findingsFromLine } from "./format.ts";

type LineOf<Type> = Extract<TraceLine, { type?: Type }>;
export type UseLine = LineOf<"call" | "superseded_call" | "output">;
type Moment = Pick<PastCall, "sequence" | "atMs" | "unconfirmedMs" | "policyVersion">;

/** What scans of a line's `tool_output` gave. `baseline` is null unless it has patterns of its own. */
export type Found = {
  readonly candidate: readonly string[];
  readonly baseline: readonly string[] | null;
  readonly findings: OutputFindings | null;
};

const NOTHING_FOUND: Found = { candidate: [], baseline: null, findings: null };

export function holdsText(line: TraceLine): line is UseLine {
  return "tool_output" in line && line.tool_output !== undefined;
}

/** Turns a trace's lines into entries. It numbers them, and gives a line with no time that of the one before. */
export class TraceReader {
  #sequence = 0;
  #atMs = 0;

  entriesOf(line: TraceLine, found: Found = NOTHING_FOUND): Entry[] {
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
        return [{ kind: "clear", ...this.#moment(line), session: line.session_id }];
      case "prompt": {
        const { agent_key, session_id: session, prompt = "" } = line;
        const fingerprints = line.prints ?? promptFingerprints(prompt, plainFingerprint).fingerprints;
        return [{ kind: "prompt", ...this.#moment(line), agent: agent_key ?? "", session, fingerprints }];
      }
      case "store_clear": {
        const item = line.item ?? plainFingerprint(itemName(line.name ?? ""));
        return [{ kind: "unlabelling", ...this.#moment(line), store: line.store, item }];
      }
      case "mandate":
        return [{ kind: "opening", ...this.#moment(line), session: line.session_id, untilMs: line.until }];
      case "dismissal": {
        const { session_id: session, record_id: factSequence, tags = null, repeats: count } = line;
        return [{ kind: "dismissal", ...this.#moment(line), session, factSequence, tags, count }];
      }
      case "output":
        return [outputOf(line, this.#moment(line), useOf(line, line.path ?? "tool_output"), found)];
      default: {
        const call = callOf(line, this.#moment(line));
        if (line.tags === undefined && !holdsText(line)) return [call];
        return [call, outputOf(line, this.#moment(line), { ...call.use, path: "tool_output" }, found)];
      }
    }
  }

  #moment({
    at,
    unconfirmed_ms,
    sequence = 0,
    policy_version,
  }: UseLine | LineOf<"clear" | "mandate" | "dismissal" | "prompt" | "store_clear">): Moment {
    this.#sequence = Math.max(sequence, this.#sequence + 1);
    this.#atMs = at ?? this.#atMs;
    return { sequence: this.#sequence, atMs: this.#atMs, unconfirmedMs: unconfirmed_ms, policyVersion: policy_version };
  }
}

/** An output may come without them. */
export function argumentsOf(line: UseLine): JsonObject | null {
  return line.tool_params ?? (line.type === "output" ? null : {});
}

function useOf(line: UseLine, path: ToolUse["path"]): ToolUse {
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
  { sequence, atMs, unconfirmedMs, policyVersion }: Moment,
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

function outputOf(line: UseLine, moment: Moment, use: ToolUse, found: Found): OutputEntry {
  const isOverdue = line.type === "output" && line.overdue;
  const tagsWith = (more: readonly string[]) =>
    isOverdue ? [UNSCANNED_TAG] : [...new Set([...(line.tags ?? []), ...more])].sort();
  const output: OutputEntry = {
    kind: "output",
    ...moment,
    use,
    tags: tagsWith(found.candidate),
    findings: isOverdue
      ? null
      : (found.findings ?? (line.type === "output" && line.gleaning ? findingsFromLine(line.gleaning) : null)),
    masking: (line.type === "output" && line.masking) || null,
    isReplaceable: line.use_sanitized_output ?? canReplaceOutputs(use),
    scan: (line.type === "output" && line.scan_id) || `line ${moment.sequence}`,
    isOverdue,
    isScannedAfresh: holdsText(line),
  };
  return found.baseline ? { ...output, baselineTags: tagsWith(found.baseline) } : output;
}
