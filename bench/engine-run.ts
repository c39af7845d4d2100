/** Times the engine's work for calls, in batches, as a front and then a decider do it. Every answer is checked. */

import { decide, evolve, needs } from "@headgate/engine";
import { policyInForce, TenantState } from "@headgate/engine/state";
import { assessCall, validatePolicy } from "@headgate/policy";
import { Codec } from "@headgate/schemas";
import { newKeyring, Sealer } from "@headgate/sealing";
import * as steps from "../packages/engine/src/testing/steps.ts";

/** Makes a call from a number that no other call has, with the answer and the count of fired rules that it must get. */
export type Step = (n: number) => { tool: string; params: object; action: string; rules: number };
export type Planned = { readonly session: number; readonly step: Step };

const TENANT = "acme";
const AGENTS = 50;
const TOOLS = ["drive_*", "github_*", "gmail_send", "jira_*", "salesforce_*", "slack_*", "svc*", "web_post"];
const BATCH = 250;

const codec = new Codec("tool-events");
const sealer = new Sealer(newKeyring());
const SEALED = steps.inClear({});

/** CPU time is that of all the process's threads, so it has the collector's and the compiler's too. */
class Stopwatch {
  cpuUs = 0;
  wallUs = 0;

  time(work) {
    const [cpu, startMs] = [process.cpuUsage(), performance.now()];
    const result = work();
    this.wallUs += (performance.now() - startMs) * 1000;
    const { user, system } = process.cpuUsage(cpu);
    this.cpuUs += user + system;
    return result;
  }
}

let callCount = 0;
let runCount = 0;

export class Tenant {
  #entities = new Map();
  readonly #state = (key) => this.#entities.get(key);
  /** What a front holds: no lineage. */
  readonly #control;
  #sequence = 0;
  #run = 0;

  constructor(document: object) {
    const { policy, errors } = validatePolicy(document);
    if (errors) throw new Error(errors.join("\n"));
    const agents = Array.from({ length: AGENTS }, (_, agent) => steps.registered(`agent-${agent}`, { tools: TOOLS }));
    const saved = steps.event("PolicySaved", { document: JSON.stringify(policy), restoredFrom: null, ifVersion: null });
    for (const { body } of [steps.created(), ...agents, saved]) this.#decide(this.#eventOf(body, null, 0));
    this.#control = new Map(this.#entities);
  }

  /** Forgets all sessions. The next ones have new ids, and new users. */
  reset(): void {
    this.#entities = new Map(this.#control);
    this.#run = ++runCount;
  }

  get factsMost(): number {
    return [...this.#entities.values()].reduce((most, { state }) => Math.max(most, state.facts?.length ?? 0), 0);
  }

  async play(calls: readonly Planned[]) {
    const [front, decider] = [new Stopwatch(), new Stopwatch()];
    const control = (key) => this.#control.get(key);
    for (let first = 0; first < calls.length; first += BATCH) {
      const wanted = calls.slice(first, first + BATCH).map(({ session, step }) => {
        const who = { session: `run-${this.#run}-session-${session}`, user: `user-${this.#run}-${session}` };
        return { ...step(++callCount), ...who, agent: `agent-${session % AGENTS}` };
      });
      // Both sides get their input as from the wire, so that no string comes with its hash already worked out.
      const requests = JSON.parse(JSON.stringify(wanted));
      const assessments = front.time(() =>
        requests.map(({ tool, agent, session, params }) => {
          const contents = {
            arguments: () => params,
            resource: () => undefined,
            fingerprint: (scope) => sealer.fingerprint(TENANT, scope),
          };
          const policies = { policy: policyInForce(new TenantState(control, TENANT, 0)), pinned: null };
          return assessCall({ tool, route: "", agent, session, path: "tool_check" }, contents, policies, []).assessment;
        }),
      );
      const records = wanted.map(({ tool, agent, session, user }, index) => {
        const { body } = steps.call(tool, { agent, session, user, assessment: assessments[index] });
        body.call.arguments = SEALED;
        return { value: codec.encode(this.#eventOf(body, "runtime", index)) };
      });
      const events = (await codec.decodeAll(records)).map(([, event]) => event);
      const outcomes = decider.time(() => {
        for (const event of events) for (const key of needs(event)) this.#state(key);
        return events.map((event) => this.#decide(event));
      });
      for (const [index, outcome] of outcomes.entries()) check(outcome, wanted[index]);
    }
    return { calls: calls.length, front, decider };
  }

  #eventOf(body, keyId, ahead) {
    const id = { sender: "front-Zk3q8w1x", number: this.#sequence + 1 + ahead };
    return { metadata: { tenant: TENANT, id, keyId, traceparent: null }, body };
  }

  #decide(event) {
    const sequence = ++this.#sequence;
    const atMs = 1_800_000_000_000 + Math.floor(sequence / 30);
    const ruling = decide({ event, sequence, inputOffset: sequence, atMs }, this.#state);
    if (ruling.error) throw ruling.error;
    const decision = { sequence, atMs };
    for (const change of ruling.changes) {
      this.#entities.set(change.entity, evolve(this.#entities.get(change.entity), change, decision));
    }
    return ruling.outcome;
  }
}

function check(outcome, { tool, action, rules }): void {
  const { verdict } = outcome;
  if (verdict?.action === action && (verdict.flow?.violations.length ?? 0) === rules) return;
  throw new Error(`${tool} should get ${action} by ${rules} rules, but got ${JSON.stringify(outcome)}`);
}
