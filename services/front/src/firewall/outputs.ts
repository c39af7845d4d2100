/**
 * Records a tool's output: masks it if the policy asks, sends it to a recorder to be scanned, and waits until the
 * session has its labels. The masked output is what is recorded, so the log never contains the masked values.
 */
import type { MaskingOptions } from "@headgate/dlp/masking";
import { PLACEHOLDER } from "@headgate/dlp/placeholder";
import { failsClosed, lacksSession, ownersOf, shadowPolicy } from "@headgate/engine/state";
import type { OutgoingRecord } from "@headgate/event-store";
import { partitionOf } from "@headgate/log";
import {
  type CallPolicies,
  masksOutputs,
  outputSelectorsOf,
  type PolicyInForce,
  UNSCANNED_TAG,
} from "@headgate/policy";
import type { CallCompletion, EventMetadata, Masking, OutputChunk, ToolUse } from "@headgate/schemas";
import type { Front } from "../front.ts";
import { limits } from "../limits.ts";
import { accepted, outcomeOf } from "../refusal.ts";
import type { Sender } from "../stream/stream.ts";
import { type Arguments, maskingFor } from "./argument-reading.ts";
import { canonicalize, sealArguments } from "./arguments.ts";
import { type Caller, type ToolRequest, toolUseOf } from "./caller.ts";
import { recordDegraded } from "./outage.ts";
import { policiesFor } from "./permissions.ts";

const CHUNK_BYTES = 512 * 1024;
/** How much longer a scan may take for each chunk after the first. */
const CHUNK_WAIT_MS = 500;

const MASKING_NOTICE =
  `Headgate has replaced sensitive values in this output with ${PLACEHOLDER}. The real values are unchanged, ` +
  "and programs can still use them. Never write a placeholder back. To change a file, edit or add single lines.";

/** An output as an entry point hands it to the firewall. */
export type OutputRequest = ToolRequest & {
  readonly json: string;
  /** The arguments that were reported with the output, if any were. */
  readonly arguments: Arguments | null;
  /**
   * For an entry point that made the call itself. The call's event has these arguments already, so they are read and
   * logged again only if a policy needs them for this output.
   */
  readonly callArguments?: () => Arguments;
  /** How the call ended, if the entry point made the call itself. */
  readonly completion?: CallCompletion | null;
  /** The output's shape, if the model will get a masked output in place of this one. Only then is anything masked. */
  readonly replaceable: MaskingOptions["shape"] | null;
  /** False if the log was out of reach when the request arrived. */
  readonly isLogUp: boolean;
};

/** What the model gets in place of an output, and a sentence that tells it so. */
export type Replacement = { readonly json: string; readonly notice: string };

/** The result of recording an output. */
export type RecordedOutput = {
  readonly tags: readonly string[];
  /** Why the model may not see the output, or null if it may. */
  readonly withheldBecause: string | null;
  /** Null if the model may see the output as it is. */
  readonly masked: Replacement | null;
  readonly degraded: boolean;
};

type ScanRequest = NonNullable<OutputChunk["request"]>;

/** Records an output. It resolves once the session has the output's fact, with its tags or else as unscanned. */
export function recordOutput(front: Front, caller: Caller, request: OutputRequest): Promise<RecordedOutput> {
  const { stream, settings } = front;
  const { sender } = caller;
  return stream.backpressure.runOutput(sender.tenant, Buffer.byteLength(request.json), async () => {
    const policies = policiesFor(front, caller);
    const { policy } = policies;
    const isEnforced = !settings.flowControlOff && stream.control.of(sender.tenant).read("Tenant")?.mode !== "monitor";
    const { scanRequest, masked } = await prepareScan(front, caller, request, policies, isEnforced);
    const { tags, degraded } = await scan(front, sender, scanRequest, masked?.json ?? request.json, request.isLogUp);

    const mustBeRecorded = isEnforced && policy.active !== null && failsClosed(policy.active.policy);
    const { use } = scanRequest.output;
    const labelsLost = mustBeRecorded ? whyLabelsAreLost(use, tags, policy) : null;
    const withheldBecause = degraded ? whyWithheldInOutage(caller, request, mustBeRecorded) : labelsLost;
    return { tags, withheldBecause, masked, degraded };
  });
}

/** Works out what the recorder must look for in an output, and masks the output if the policy asks. */
async function prepareScan(
  front: Front,
  caller: Caller,
  request: OutputRequest,
  { policy, pinned }: CallPolicies,
  isEnforced: boolean,
): Promise<{ readonly scanRequest: ScanRequest; readonly masked: Replacement | null }> {
  const { tenant } = caller.sender;
  const { tool, route, replaceable: shape } = request;
  const { active } = policy;
  const compiled = [active, shadowPolicy(front.stream.control.of(tenant))].filter((each) => each !== null);
  const selectors = outputSelectorsOf(compiled, tool, route);
  // A mandate's policy may have patterns that today's lacks.
  const patterns = [policy, pinned]
    .flatMap((each) => Object.entries(each?.saved?.tag_patterns ?? {}))
    .flatMap(([tag, list]) => list.map((pattern) => ({ tag, pattern })));

  const mayMask = shape !== null && isEnforced && active?.policy.mode === "enforce";
  const query = mayMask && masksOutputs(active.forTool(tool, route)) ? { tool, route, policy } : null;
  const args = request.arguments ?? ((selectors ?? query) && request.callArguments?.());
  const read = args && (await canonicalize(front, tenant, args, query));
  const stored = read && sealArguments(front.sealer, tenant, read.canonical);
  const wanted = read ? read.masking : maskingFor(query, null);
  const result = wanted && shape && (await maskOutput(front, tenant, request, { ...wanted, patterns, shape }));

  const output = {
    use: toolUseOf(caller, request, request.arguments && stored ? stored.digest : null),
    arguments: stored?.sealed ?? null,
    completion: request.completion ?? null,
    isReplaceable: shape !== null,
    masking: result?.masking ?? null,
  };
  const scanRequest = { output, patterns, selectorsJson: selectors && JSON.stringify(selectors) };
  return { scanRequest, masked: result?.replacement ?? null };
}

/** Masks an output on a worker thread. There is no replacement if masking fails, or finds nothing to replace. */
async function maskOutput(
  { threads, logger }: Front,
  tenant: string,
  { tool, json }: OutputRequest,
  order: MaskingOptions,
): Promise<{ readonly masking: Masking; readonly replacement?: Replacement }> {
  const failed = (failure: string) => ({ masking: { values: null, findings: [], originalTags: [], failure } });
  const bytes = Buffer.byteLength(json);
  if (bytes > limits.maskedBytesMax) return failed(`the output is larger than ${limits.maskedBytesMax} bytes`);
  try {
    const { json: masked, ...masking } = await threads.run("mask", { json, order }, { tenant, bytes });
    const isReplaced = masking.values !== null || masking.findings.some(({ count }) => count > 0);
    return isReplaced ? { masking, replacement: { json: masked, notice: MASKING_NOTICE } } : { masking };
  } catch (err) {
    logger.error({ err, tenant, tool }, "an output could not be masked, so its labels stand");
    return failed("the output could not be read");
  }
}

/**
 * Sends an output to a recorder and waits for its tags. If the scan is late, the decider is told to record the output
 * as unscanned. If the decider is silent too, that event goes to the spool.
 */
async function scan(
  front: Front,
  sender: Sender,
  request: ScanRequest,
  json: string,
  isLogUp: boolean,
): Promise<Pick<RecordedOutput, "tags" | "degraded">> {
  const { stream, metrics } = front;
  const metadata = stream.newMetadata(sender, "recorder");
  const chunks = sealChunks(front, metadata, request, Buffer.from(json));
  const scanned = isLogUp ? await stream.send(metadata, chunks, (chunks.length - 1) * CHUNK_WAIT_MS) : null;
  if (scanned?.kind === "decided") return { tags: outcomeOf(scanned, "OutputRecorded").tags, degraded: false };

  const overdue = { kind: "OutputOverdue", output: request.output, scan: metadata.id } as const;
  const reply = isLogUp ? await stream.submit(sender, overdue) : null;
  if (reply?.kind === "decided") accepted(reply);
  else recordDegraded(front, sender, overdue);
  // The chunks may be what was lost. If the spool has no room for them, the fact merely stays unscanned.
  stream.spool.keep(chunks);
  metrics.overdueScans.inc();
  return { tags: [UNSCANNED_TAG], degraded: reply?.kind !== "decided" };
}

function sealChunks(
  { stream, sealer }: Front,
  metadata: EventMetadata,
  first: ScanRequest,
  json: Buffer,
): OutgoingRecord[] {
  const { log, codecs } = stream.topics;
  const key = `${metadata.tenant}/${first.output.use.session ?? ""}`;
  const to = { topic: "tool-outputs", partition: partitionOf(key, log.partitionCount("tool-outputs")) } as const;
  const count = Math.ceil(json.length / CHUNK_BYTES);
  return Array.from({ length: count }, (_, index) => {
    const text = sealer.seal(metadata.tenant, json.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES));
    const value = codecs["tool-outputs"].encode({ metadata, index, count, request: index === 0 ? first : null, text });
    return { to, record: { key, value } };
  });
}

/** An output's labels are lost if it does not say whose read it is. Gives null if it does, or if it has no labels. */
function whyLabelsAreLost(use: ToolUse, tags: readonly string[], policy: PolicyInForce): string | null {
  if (tags.length === 0 && !policy.active?.forTool(use.tool, use.route).isRead) return null;
  if (lacksSession(use, policy))
    return "The output has no session_id to hold its labels, and the policy is fail-closed";
  if (use.agent === "" && ownersOf(use, policy).principal !== null)
    return "The output has no agent_key, so its labels cannot follow that agent into other sessions, and the policy is fail-closed";
  return null;
}

function whyWithheldInOutage({ run }: Caller, { completion }: OutputRequest, mustBeRecorded: boolean): string | null {
  if (mustBeRecorded) return "The output is not recorded yet, and the policy is fail-closed";
  const needsDecider = run !== null || (completion?.references.length ?? 0) > 0;
  return needsDecider ? "The output is not recorded yet, and only the decider keeps receipts and references" : null;
}
