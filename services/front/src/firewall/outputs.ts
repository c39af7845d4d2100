import {
  failsClosed,
  holdersOf,
  lacksSession,
  type PolicyInForce,
  policyAt,
  policyInForce,
  shadowPolicy,
  type TenantState,
} from "@headgate/engine";
import { eventPosting, type Posting } from "@headgate/event-store";
import { partitionOf } from "@headgate/log";
import { questionsOf, UNSCANNED_TAG } from "@headgate/policy";
import type { EventMetadata, Output, OutputChunk, TagPattern, ToolUse } from "@headgate/schemas";
import type { Front } from "../parts.ts";
import { accepted, outcomeOf, overloaded } from "../refusal.ts";
import type { Sender } from "../stream/stream.ts";
import { type Arguments, canonicalize, sealArguments } from "./arguments.ts";
import { SPOOL_FULL } from "./calls.ts";
import { maskOutput, type OutputShape, type Replacement } from "./masking.ts";

const CHUNK_BYTES = 512 * 1024;
/** How much longer a scan may take for each chunk after the first. */
const CHUNK_WAIT_MS = 500;

export type OutputRequest = {
  readonly use: Omit<ToolUse, "argumentsDigest">;
  readonly arguments: Arguments | null;
  readonly json: string;
  /** Set if the caller will give the model a masked output in place of this one. Only then is anything masked. */
  readonly replaceable: OutputShape | null;
  /** False if the log was out of reach as the request arrived. */
  readonly isLogUp: boolean;
  readonly gateway?: Pick<Output, "completion"> & {
    /** A mandate's policy may have patterns that today's lacks. */
    readonly pinnedVersion: number | null;
    /** The call's event has them, so they are logged again only if a policy asks something of this output. */
    readonly arguments: () => Arguments;
  };
};

export type Recorded = {
  readonly tags: readonly string[];
  /** Why the model may not see the output. Null if it may. */
  readonly withheldBecause: string | null;
  /** Null if the model may see the output as it is. */
  readonly masked: Replacement | null;
  readonly degraded: boolean;
};

/** Resolves once the session holds the output's fact: with its tags, or else as unscanned. */
export function recordOutput(front: Front, sender: Sender, request: OutputRequest): Promise<Recorded> {
  const bytes = Buffer.byteLength(request.json);
  return front.stream.turns.output(sender.tenant, bytes, () => scanOrNoteOverdue(front, sender, request));
}

async function scanOrNoteOverdue(front: Front, sender: Sender, request: OutputRequest): Promise<Recorded> {
  const { stream, sealer, settings, metrics } = front;
  const state = stream.control.of(sender.tenant);
  const policy = policyInForce(state);
  const { active } = policy;
  const isEnforced = !settings.flowControlOff && state.read("Tenant")?.mode !== "monitor";
  const mustBeRecorded = isEnforced && active !== null && failsClosed(active.policy);
  const policies = [active, shadowPolicy(state)].filter((policy) => policy !== null);
  const questions = questionsOf(policies, request.use.tool, request.use.route);
  const given = request.arguments ?? (questions && request.gateway?.arguments());
  const args = given ? sealArguments(sealer, sender.tenant, await canonicalize(front, sender.tenant, given)) : null;
  const use = { ...request.use, argumentsDigest: request.arguments ? (args?.digest ?? null) : null };
  const patterns = patternsOf(state, request.gateway?.pinnedVersion ?? null);
  const { json, replaceable: shape } = request;
  const toMask = { use, json, patterns, arguments: () => request.arguments ?? request.gateway?.arguments() ?? null };
  const mayMask = shape !== null && isEnforced && active?.policy.mode === "enforce";
  const outcome = mayMask ? await maskOutput(front, sender.tenant, policy, { ...toMask, shape }) : null;
  const masked = outcome?.replacement ?? null;
  const output = {
    use,
    arguments: args?.sealed ?? null,
    completion: request.gateway?.completion ?? null,
    isReplaceable: shape !== null,
    masking: outcome?.masking ?? null,
  };
  const scan = stream.originFor(sender, "recorder");
  const chunks = chunksOf(
    front,
    scan,
    { output, patterns, selectorsJson: questions && JSON.stringify(questions) },
    Buffer.from(masked?.json ?? json),
  );
  const overdue = { kind: "OutputOverdue", output, scan: scan.id } as const;
  const recorded = (tags: readonly string[]): Recorded => {
    const withheldBecause = mustBeRecorded ? whyLabelsAreLost(use, tags, policy) : null;
    return { tags, withheldBecause, masked, degraded: false };
  };

  if (request.isLogUp) {
    const scanned = await stream.send(scan, chunks, (chunks.length - 1) * CHUNK_WAIT_MS);
    if (scanned.kind === "decided") return recorded(outcomeOf(scanned, "OutputRecorded").tags);
    const noted = await stream.submit(sender, overdue);
    if (noted.kind === "decided") {
      accepted(noted);
      // The chunks may be what was lost. If the spool is full, the fact merely stays unscanned.
      stream.spool.keep(chunks);
      metrics.overdueScans.inc();
      return recorded([UNSCANNED_TAG]);
    }
  }

  const posting = eventPosting(stream.topics, { metadata: stream.originFor(sender, "spool"), body: overdue });
  if (!stream.spool.keep([posting])) throw overloaded(metrics, "spool_full", 503, SPOOL_FULL);
  stream.spool.keep(chunks);
  metrics.overdueScans.inc();
  metrics.degraded.inc();
  const withheldBecause = mustBeRecorded ? "The output is not recorded yet, and the policy is fail-closed" : null;
  return { tags: [UNSCANNED_TAG], withheldBecause, masked, degraded: true };
}

/** An output's labels are lost if it does not say whose read it is. Null if it does, or has no labels. */
function whyLabelsAreLost(use: ToolUse, tags: readonly string[], policy: PolicyInForce): string | null {
  if (tags.length === 0 && !policy.active?.place(use.tool, use.route).isRead) return null;
  if (lacksSession(use, policy))
    return "The output has no session_id to hold its labels, and the policy is fail-closed";
  if (use.agent === "" && holdersOf(use, policy).principal !== null)
    return "The output has no agent_key, so its labels cannot follow that agent into other sessions, and the policy is fail-closed";
  return null;
}

function patternsOf(state: TenantState, pinnedVersion: number | null): TagPattern[] {
  const today = policyInForce(state);
  const pinned = pinnedVersion === null || pinnedVersion === today.version ? null : policyAt(state, pinnedVersion);
  const lists = [today, pinned].flatMap((policy) => Object.entries(policy?.saved?.tag_patterns ?? {}));
  return lists.flatMap(([tag, list]) => list.map((pattern) => ({ tag, pattern })));
}

function chunksOf(
  { stream, sealer }: Front,
  metadata: EventMetadata,
  first: NonNullable<OutputChunk["request"]>,
  json: Buffer,
): Posting[] {
  const { log, codecs } = stream.topics;
  const key = `${metadata.tenant}/${first.output.use.session ?? ""}`;
  const to = { topic: "tool-outputs", partition: partitionOf(key, log.partitionCount("tool-outputs")) } as const;
  const count = Math.ceil(json.length / CHUNK_BYTES);
  return Array.from({ length: count }, (_, index) => {
    const text = sealer.seal(metadata.tenant, json.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES));
    const order = index === 0 ? first : null;
    return {
      to,
      record: { key, value: codecs["tool-outputs"].encode({ metadata, index, count, request: order, text }) },
    };
  });
}
