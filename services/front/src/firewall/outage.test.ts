import { expect, test } from "vitest";
import { ControlState } from "../stream/control-state.ts";
import { checkCall } from "./calls.ts";
import { recordOutput } from "./outputs.ts";
import { recordPrompt } from "./prompts.ts";

const sender = { tenant: "acme", keyId: null, traceparent: null };
const who = { agent: "aide", session: "s", keySession: null, user: null, role: null, agentHeader: null };
const caller = { sender, ...who, token: null, run: null };
const tool = { tool: "mail", route: "", toolCallId: "", path: "tool_check" };
const call = { ...tool, arguments: { field: "tool_params", sent: {} } };
const output = { ...tool, json: "1", arguments: null, replaceable: null, isLogUp: true };

/** A front whose tenant has no policy, and for which no decision comes. `kind` is the reason that the stream gives. */
function givenNoDecision(kind, { hasSpoolRoom = true } = {}) {
  const control = new ControlState();
  const profile = { status: "active", tools: ["*"], rolePermissions: [] };
  const agent = { version: 1, expiresAtMs: null, state: { kind: "Agent", profile } };
  control.set("acme/Agent/aide", agent);
  const spooled = [];
  const reply = async () => ({ kind, id: { sender: "front", number: 1 } });
  const codec = { encode: (value) => value.body?.kind ?? "chunk" };
  const counter = { inc() {} };
  const stream = {
    control,
    submit: reply,
    send: reply,
    newMetadata: () => sender,
    topics: { log: { partitionCount: () => 1 }, codecs: { "tool-events": codec, "tool-outputs": codec } },
    backpressure: { runCall: (_tenant, work) => work(), runOutput: (_tenant, _bytes, work) => work() },
    spool: { keep: (records) => hasSpoolRoom && spooled.push(...records.map(({ record }) => record.value)) > 0 },
  };
  const front = {
    stream,
    settings: { decisionTimeoutMs: 100, flowControlOff: false },
    sealer: { seal: () => ({}), digest: () => "", fingerprintKey: () => "key" },
    metrics: { countCheck() {}, countOverload() {}, degraded: counter, overdueScans: counter },
  };
  return { front, spooled };
}

const refusedWith = (text) => ({ statusCode: 503, detail: expect.stringContaining(text) });

test("in an outage a call, an output and a prompt are each answered as degraded, and spooled", async () => {
  const { front, spooled } = givenNoDecision("outage");
  expect(await checkCall(front, caller, call)).toMatchObject({ degraded: true, verdict: { allowed: true } });
  expect(await recordOutput(front, caller, output)).toMatchObject({ degraded: true, withheldBecause: null });
  expect(await recordPrompt(front, caller, "Mail Bob")).toStrictEqual({ isComplete: true, degraded: true });
  expect(spooled).toStrictEqual(["CallDegraded", "OutputOverdue", "chunk", "PromptGiven"]);
});

test("with a full spool only a denial is given", async () => {
  const { front } = givenNoDecision("outage", { hasSpoolRoom: false });
  await expect(checkCall(front, caller, call)).rejects.toMatchObject(refusedWith("no room left"));
  await expect(recordOutput(front, caller, output)).rejects.toMatchObject(refusedWith("no room left"));
  await expect(recordPrompt(front, caller, "Mail Bob")).rejects.toMatchObject(refusedWith("no room left"));
  expect((await checkCall(front, { ...caller, agent: "stranger" }, call)).verdict.allowed).toBe(false);
});

test("a decider that is only behind is no outage for a call or a prompt, but an output is still kept", async () => {
  const { front, spooled } = givenNoDecision("overloaded");
  await expect(checkCall(front, caller, call)).rejects.toMatchObject(refusedWith("overloaded"));
  await expect(recordPrompt(front, caller, "Mail Bob")).rejects.toMatchObject(refusedWith("overloaded"));
  await recordOutput(front, caller, output);
  expect(spooled).toStrictEqual(["OutputOverdue", "chunk"]);
});

test("in an outage no capability is minted, and an output with a new reference is withheld", async () => {
  const { front } = givenNoDecision("outage");
  const mint = { resource: "inbox", ttlMs: 1000 };
  await expect(checkCall(front, caller, { ...call, mint })).rejects.toMatchObject(refusedWith("No decision came"));
  const recorded = await recordOutput(front, caller, { ...output, completion: { references: [{}] } });
  expect(recorded.withheldBecause).toContain("not recorded yet");
});
