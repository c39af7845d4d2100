/** Runs the engine in a test as the decider would, but with no log and no state store. */

import { hash } from "node:crypto";
import { assessCall } from "@headgate/policy";
import { decide, ENGINE_VERSION, evolve } from "../index.ts";
import { entityKey, policyAt, policyInForce, TenantState } from "../state/index.ts";
import { created, event, registered, saved } from "./steps.ts";

const UNASSESSED = { pinnedAssessment: null, references: null, deadlineMs: null };

export const START_MS = 1_800_000_000_000;

export const openArguments = (_tenant, sealed) => JSON.parse(sealed.ciphertext.toString());

export const fingerprint = (tenant, scope) => (term) =>
  hash("sha256", `${tenant}/${scope}/${term}`, "buffer").readUIntBE(0, 6);

/** What a front finds in the arguments of a call that is under no mandate. */
export function assess(use, contents, state) {
  const policies = { policy: policyInForce(state), pinned: null };
  return assessCall({ path: "tool_check", ...use }, contents, policies, []).assessment;
}

/** The call with what a front that is up to date would find in its arguments. */
export function assessed(call, state, swaps = []) {
  const open = (sealed) => openArguments(state.tenant, sealed);
  const contents = {
    arguments: () => open(call.arguments),
    resource: () => (call.mint ? open(call.mint.resource).resource : undefined),
    fingerprint: (scope) => fingerprint(state.tenant, scope),
    // The tests' tokens are plain words.
    isToken: () => true,
  };
  const policy = policyInForce(state);
  const run = call.run && state.read("Run", call.run.runId);
  const version = run ? state.read("Mandate", run.mandateId)?.policyVersion : undefined;
  const pinned = version === undefined || version === policy.version ? null : policyAt(state, version);
  const revealed = swaps.map(({ path, value }) => ({ path, value: open(value).value }));
  return { ...call, ...assessCall(call.use, contents, { policy, pinned }, revealed) };
}

/** The decider's loop with no log and no store. It keeps every input, and the decision that it led to. */
export class Driver {
  nowMs = START_MS;
  /** How much of `nowMs` the log has not confirmed. */
  unconfirmedMs = 0;
  entities = new Map();
  history = [];
  state = (key) => this.entities.get(key);
  #sent = 0;

  /**
   * What `decide` is given if this step comes next. As a front does, the driver reads a call's arguments when the
   * engine asks for that, unless the step has `isSentOnce`.
   */
  inputFor({ body: sent, id = { sender: "front", number: ++this.#sent }, key = "admin", tenant = "acme", ...step }) {
    const metadata = { tenant, id, keyId: key, traceparent: null };
    const body = sent.call ? { ...sent, call: { ...UNASSESSED, ...sent.call } } : sent;
    const inputOffset = this.history.length;
    const { isPastDeadline = false, isSentOnce = false } = step;
    const input = {
      event: { metadata, body },
      sequence: inputOffset + 1,
      inputOffset,
      atMs: this.nowMs,
      unconfirmedMs: this.unconfirmedMs,
      isPastDeadline,
    };
    const state = new TenantState(this.state, tenant, this.nowMs);
    if (isSentOnce) return input;
    if (body.kind === "CallDegraded" && !body.call.assessment)
      return { ...input, event: { metadata, body: { ...body, call: assessed(body.call, state) } } };
    if (body.kind !== "CallRequested" && body.kind !== "CapabilityPresented") return input;
    for (let round = 0; round < 2; round++) {
      const outcome = decide(input, this.state)?.outcome;
      if (outcome?.kind !== "AssessmentNeeded") break;
      const minted = outcome.capability && { ...outcome.capability, mint: outcome.capability };
      const fields = minted
        ? { assessment: assessed(minted, state).assessment }
        : { call: assessed(body.call, state, outcome.swaps) };
      input.event = { metadata, body: { ...body, ...fields } };
    }
    return input;
  }

  /** Decides a step and folds its changes. Null for a repeated event, and for time passing. */
  rule(step) {
    this.nowMs += step.waitMs ?? 0;
    if (!step.body) return null;
    const input = this.inputFor(step);
    const ruling = decide(input, this.state);
    if (ruling === null) return null;
    const decision = decisionOf(input, ruling);
    fold(this.entities, decision);
    this.history.push({ input, decision });
    return ruling;
  }

  /** The step's outcome. An error that the engine caught is thrown, so that no test takes it for a block. */
  outcome(step) {
    const ruling = this.rule(step);
    if (ruling?.error) throw ruling.error;
    return ruling?.outcome ?? null;
  }

  /** Makes the clock this far ahead of the confirmed time. Zero brings it back. */
  aheadBy(seconds) {
    this.nowMs += seconds * 1000 - this.unconfirmedMs;
    this.unconfirmedMs = seconds * 1000;
    return this;
  }

  /** Plays steps that set a scene, so none may be rejected. */
  after(...steps) {
    for (const step of steps) {
      const outcome = this.outcome(step);
      if (outcome?.kind === "Rejected") throw new Error(`${step.body.kind} was rejected: ${outcome.message}`);
    }
    return this;
  }

  verdict(call) {
    return this.outcome(call).verdict;
  }

  /** A call's verdict in brief, to compare with `passed`, `blocked` and the like. */
  send(call) {
    return brief(this.verdict(call));
  }

  /** The id of the request that a call is held on. */
  hold(call) {
    return this.verdict(call).flow.request.id;
  }

  /** The id of the capability that a call is given. */
  mint(call) {
    return this.outcome(call).capability.id;
  }

  /** What the latest decision put in the admin audit, in brief. */
  get audited() {
    const states = this.history.at(-1).decision.changes.map(({ change }) => change.state);
    const entries = states.filter((state) => state?.kind === "AuditEntry");
    return entries.map(({ action, target, refused, detail, keyId }) => ({ action, target, refused, detail, keyId }));
  }

  /** The session view, in brief. */
  session(session = "s1") {
    const { records } = this.outcome(event("SessionInspected", { session }));
    return records.map(({ source: { tool, route, classification, tags } }) => ({ tool, route, classification, tags }));
  }

  get tenant() {
    return new TenantState(this.state, "acme", this.nowMs);
  }

  entity(kind, id = "") {
    return this.state(entityKey("acme", kind, id));
  }
}

/** The tenant `acme`, with the keys `admin` and `runtime` and the agent `bot`, which may use any tool. */
export const givenNoPolicy = (...steps) => new Driver().after(created(), registered("bot"), ...steps);

/** The same under POLICY, as version 1. The first of `steps` has the sequence number 4. */
export const given = (...steps) => givenNoPolicy(saved(), ...steps);

export function brief({ allowed, action, flow }) {
  return { allowed, action, rules: flow?.violations.map(({ ruleId }) => ruleId) ?? [] };
}

export const passed = (...rules) => ({ allowed: true, action: "pass", rules });
export const warned = (...rules) => ({ allowed: true, action: "warn", rules });
export const monitored = (...rules) => ({ allowed: true, action: "monitor", rules });
export const held = (...rules) => ({ allowed: false, action: "pending_confirmation", rules });
export const blocked = (...rules) => ({ allowed: false, action: "block", rules });
export const rejected = (reason, message) => ({ kind: "Rejected", reason, message });
export const fact = (tool, classification, tags = [], route = "") => ({ tool, route, classification, tags });

export function decisionOf(
  { event: { metadata }, sequence, atMs, unconfirmedMs = 0 },
  { outcome, changes, policyVersion },
) {
  const { tenant, id: cause, keyId, traceparent } = metadata;
  const place = { sequence, previousHash: Buffer.alloc(32), inputOffset: sequence - 1, atMs, unconfirmedMs };
  return {
    tenant,
    cause,
    keyId,
    traceparent,
    ...place,
    engineVersion: ENGINE_VERSION,
    policyVersion,
    outcome,
    changes,
  };
}

/** Entities are frozen, so an engine that wrote to its state would throw. */
export function fold(entities, decision) {
  const keys = decision.changes.map(({ entity }) => entity);
  // `evolve` would take the second change for a repeat of the first, and drop it.
  if (new Set(keys).size < keys.length) throw new Error(`A decision changes an entity twice: ${keys.join(", ")}`);
  for (const change of decision.changes) {
    entities.set(change.entity, frozen(evolve(entities.get(change.entity), change, decision)));
  }
}

function frozen(value) {
  if (!Object.isFrozen(value) && !Buffer.isBuffer(value)) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}
