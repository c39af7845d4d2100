/** The engine alone: decisions a second on one core, and how a call's cost grows with its session. */
import assert from "node:assert/strict";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { stateLimits } from "@headgate/engine/state";
import { starterPolicy } from "@headgate/policy";
import { assertAtLimits, limitsFiring, limitsMix, limitsReads, policyAtLimits } from "./engine-limits.ts";
import { type Planned, type Step, Tenant } from "./engine-run.ts";

const { values: options } = parseArgs({
  options: { runs: { type: "string", default: "5" }, only: { type: "string", default: "" } },
});

const SESSIONS = 10_000;
const LONG_SESSION_CALLS = 10_000;

const step =
  (tool, params, action = "pass", rules = 0): Step =>
  (n) => ({ tool: typeof tool === "string" ? tool : tool(n), params: params(n), action, rules });
const mail = (to) => (n) => ({
  to: to(n),
  subject: `Renewal of contract ${n}`,
  body: `Hello, the terms for order ${n} are below. Please answer by Friday.`,
});

/** Four reads, four sends and two blocks. `suffix` makes a read's tool one of many. */
const starterMix = (suffix = (_n) => ""): Step[] => {
  const read = (tool, params) => step((n) => tool + suffix(n), params);
  return [
    read("jira_get_issue", (n) => ({ key: `OPS-${n}` })),
    read("drive_read_file", (n) => ({ file_id: `contracts/${n}.pdf` })),
    step(
      "gmail_send",
      mail((n) => `colleague${n}@example.com`),
    ),
    step("github_create_repo", (n) => ({ name: `notes-${n}`, private: false }), "block", 1),
    read("salesforce_get_account", (n) => ({ id: `001${n}` })),
    step("slack_post_message", (n) => ({ channel: `deal-${n}`, text: `Order ${n} is signed` }), "warn", 1),
    read("drive_search", (n) => ({ query: `renewal terms ${n}`, limit: 10 })),
    step("github_create_issue", (n) => ({ repo: "acme/sales", title: `Follow up on order ${n}` })),
    step("web_post", (n) => ({ url: `https://paste.example/${n}`, text: `The terms of order ${n}` }), "block", 1),
    step(
      "gmail_send",
      mail((n) => `Sales <sales${n}@example.com>, legal@example.com`),
    ),
  ];
};

/** All the sessions are open at once, and take turns. Neighbours are at different steps, so a batch is a mix. */
function interleaved(script: readonly Step[]): Planned[] {
  const calls = [];
  for (let round = 0; round < 2 * script.length; round++) {
    for (let session = 0; session < SESSIONS; session++) {
      const step = script[round - (session % script.length)];
      if (step) calls.push({ session, step });
    }
  }
  return calls;
}

/** The same calls whatever `length` is. Only the session that each belongs to differs. */
function inSessionsOf(length: number, script: readonly Step[], calls: number): Planned[] {
  return Array.from({ length: calls }, (_, n) => ({
    session: Math.floor(n / length),
    step: script[n % script.length],
  }));
}

assertAtLimits();
const [starter, atLimits] = [new Tenant({ ...starterPolicy, mode: "enforce" }), new Tenant(policyAtLimits)];
const manyTools = starterMix((n) => `_${n % 499}`);
const flat = (length, script, calls = 10 * LONG_SESSION_CALLS) => ({
  tenant: starter,
  calls: inSessionsOf(length, script, calls),
});
const cases = Object.entries({
  "starter policy": { tenant: starter, calls: interleaved(starterMix()) },
  "at the limits": { tenant: atLimits, calls: interleaved(limitsMix) },
  "at the limits, every call fires 10": {
    tenant: atLimits,
    before: interleaved(limitsReads),
    calls: interleaved(limitsFiring),
  },
  "sessions of 10": flat(10, starterMix()),
  "sessions of 10,000": flat(LONG_SESSION_CALLS, starterMix()),
  "sessions of 10, many tools": flat(10, manyTools),
  "sessions of 10,000, many tools": { ...flat(LONG_SESSION_CALLS, manyTools, 2 * LONG_SESSION_CALLS), isFull: true },
}).filter(([name]) => new RegExp(options.only).test(name));

async function run({ tenant, before = [], calls, isFull = false }) {
  tenant.reset();
  await tenant.play(before);
  const timed = await tenant.play(calls);
  const facts = tenant.factsMost;
  assert.equal(facts === stateLimits.factsMax, isFull);
  tenant.reset();
  return { ...timed, facts };
}

function rowOf(runs) {
  const microseconds = (pick) => runs.map((each) => pick(each) / each.calls).toSorted((a, b) => a - b);
  const median = (pick) => microseconds(pick)[runs.length >> 1];
  const cpu = ({ front, decider }) => front.cpuUs + decider.cpuUs;
  const perSecond = (us) => Math.round(1000 / us) * 1000;
  const rounded = (us) => Number(us.toFixed(2));
  return {
    "a CPU second": perSecond(median(cpu)),
    "slowest run": perSecond(microseconds(cpu).at(-1)),
    "a wall second": perSecond(median(({ front, decider }) => front.wallUs + decider.wallUs)),
    "CPU µs": rounded(median(cpu)),
    "front's": rounded(median(({ front }) => front.cpuUs)),
    "decider's": rounded(median(({ decider }) => decider.cpuUs)),
    "most facts": runs[0].facts,
  };
}

console.log(`Node ${process.version} on ${cpus()[0].model}: decisions, as the median of ${options.runs} runs`);
// The cases take turns, so that a busy spell on the machine falls on them alike. The first round warms up.
const runs = new Map(cases.map(([name]) => [name, []]));
for (let round = 0; round <= Number(options.runs); round++) {
  for (const [name, each] of cases) runs.get(name).push(await run(each));
}
console.table(Object.fromEntries(Array.from(runs, ([name, [, ...timed]]) => [name, rowOf(timed)])));
