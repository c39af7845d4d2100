/** Writes a long history into a log. The real engine decides it, on a clock that runs through days in a minute. */

import { decide, ENGINE_VERSION } from "@headgate/engine";
import { encodeEvent, foldDecision, nextLink, tenantPartition } from "@headgate/event-store";
import { appendAt } from "@headgate/log";
import { compilePolicy, validatePolicy } from "@headgate/policy";
import * as step from "../packages/engine/src/testing/steps.ts";
import { mailIn, mailOut, policy, publish, readContract, readCustomer } from "../test/support/story.ts";

export const TENANT = "default";
const AGENTS = 50;
const USERS = 2000;
const SESSIONS_AT_WORK = 200;
const SESSION_LIFETIME_MS = 3_600_000;
const BATCH = 2000;

const search = { tool_name: "wiki_search", tool_params: { query: "renewal terms", limit: 10 } };
const note = { tool_name: "notes_append", tool_params: { id: "n-1", text: "Summary of the call. ".repeat(10) } };
/** Fourteen calls, six with an output. Five have arguments that an exposure rule must open. */
const SESSION = [
  [search, []],
  [note],
  [mailOut],
  [readContract, []],
  [search, []],
  [mailIn],
  [note],
  [readCustomer, ["PII"]],
  [search, []],
  [mailIn],
  [publish],
  [readContract, []],
  [mailOut],
  [note],
].flatMap(([call, tags]) => (tags ? [{ call }, { call, tags }] : [{ call }]));

/** As a front would send them. */
function* bodies(sealer) {
  const compiled = compilePolicy(validatePolicy(policy).policy);
  yield { kind: "TenantCreated", name: TENANT, keyringId: sealer.keyringId, keys: [] };
  for (let agent = 0; agent < AGENTS; agent++) yield step.registered(`agent-${agent}`).body;
  yield {
    kind: "PolicySaved",
    document: JSON.stringify(validatePolicy(policy).policy),
    restoredFrom: null,
    ifVersion: null,
  };
  for (let number = 0; ; number++) {
    const round = Math.floor(number / SESSIONS_AT_WORK);
    const session = Math.floor(round / SESSION.length) * SESSIONS_AT_WORK + (number % SESSIONS_AT_WORK);
    const { call, tags } = SESSION[round % SESSION.length];
    const who = { agent: `agent-${session % AGENTS}`, user: `user-${session % USERS}`, session: `past-${session}` };
    const { body } = tags ? step.scanned(call.tool_name, tags, who) : step.call(call.tool_name, who);
    const text = Buffer.from(JSON.stringify(call.tool_params));
    const sent = body.call ?? body.output;
    sent.use.argumentsDigest = sealer.digest("arguments", text);
    sent.arguments = sealer.seal(TENANT, text);
    if (body.call) {
      const exposure = compiled.forTool(call.tool_name, "").exposureOf(() => call.tool_params);
      sent.assessment = { policyVersion: 1, exposure };
    }
    yield body;
  }
}

export async function writePast(topics, sealer, events: number, openSessions: number) {
  const { log, codecs } = topics;
  const partition = tenantPartition(log, TENANT);
  const entities = new Map();
  const state = (key) => entities.get(key);
  const intervalMs = Math.round(SESSION_LIFETIME_MS / SESSION.length / (openSessions - SESSIONS_AT_WORK));
  const startMs = Date.now() - events * intervalMs;
  const source = bodies(sealer);
  for (let first = 0; first < events; first += BATCH) {
    const [inputs, decisions] = [[], []];
    for (let inputOffset = first; inputOffset < Math.min(events, first + BATCH); inputOffset++) {
      const metadata = {
        tenant: TENANT,
        id: { sender: "past", number: inputOffset + 1 },
        keyId: null,
        traceparent: null,
      };
      const event = { metadata, body: source.next().value };
      const [link, atMs] = [nextLink(state, TENANT), startMs + inputOffset * intervalMs];
      const ruling = decide({ event, sequence: link.sequence, inputOffset, atMs }, state);
      if (ruling.error) throw ruling.error;
      const decision = {
        ...metadata,
        ...link,
        ...ruling,
        cause: metadata.id,
        inputOffset,
        atMs,
        engineVersion: ENGINE_VERSION,
      };
      const bytes = codecs.decisions.encode(decision);
      foldDecision({ decision, bytes }, state, (key, entity) => entities.set(key, entity));
      const { record } = encodeEvent(topics, event);
      inputs.push(record);
      decisions.push({ key: record.key, value: bytes });
    }
    await log.append({ topic: "tool-events", partition }, inputs);
    const { kind } = await appendAt(log, { topic: "decisions", partition }, first, decisions);
    if (kind !== "landed") throw new Error(`the decisions did not land: ${kind}`);
  }
}
