import { expect, onTestFinished, test } from "vitest";
import { START_MS } from "../../../packages/engine/src/testing/driver.ts";
import * as run from "../../../packages/engine/src/testing/mandate-steps.ts";
import { MandateIndex } from "./mandate-index.ts";
import { step, World } from "./testing/world.ts";

const DAY_MS = 86_400_000;
const NOTHING = { kind: "NothingFound" };
const ALL = { id: null, agent: null, before: null, limit: 100 };

function indexOf(entities) {
  const index = new MandateIndex();
  onTestFinished(() => index.close());
  for (const [key, entity] of entities) index.set(key, entity);
  return index;
}

/** `m` has the runs `root` and `child` and five receipts. `n` is another agent's, lasts longer, and has one. */
function story() {
  const after = run.givenRun({ budgets: [run.budget("calc", 9)] }, run.delegated("child", "root"));
  after.after(step.registered("aide"), run.mandated({ id: "n", agent: "aide", seconds: 2 * 86_400 }));
  after.after(run.started("other", { mandate: "n" }), run.mandated({ id: "unused" }));
  run.use(after, "crm_get");
  run.use(after, "calc", { run: "child" });
  run.use(after, "calc", { run: "other", mandate: "n", agent: "aide" });
  run.use(after, "web_post");
  run.use(after, "calc", { route: "shop" });
  run.use(after, "calc");
  return after;
}

const mandatesIn = (index, query = {}, tenant = "acme") =>
  index.mandates(tenant, { ...ALL, ...query }).mandates.map(({ mandate }) => mandate.terms.id);
const evidenceIn = (index, query = {}, tenant = "acme") =>
  index.evidence(tenant, { runId: "child", after: 0, limit: 100, ...query });

test.each([
  [{}, ["unused", "n", "m"]],
  [{ agent: "bot" }, ["unused", "m"]],
  [{ id: "n" }, ["n"]],
  [{ id: "n", agent: "bot" }, []],
  [{ agent: "%" }, []],
])("%j finds the mandates %j", (query, ids) => {
  expect(mandatesIn(indexOf(story().entities), query)).toStrictEqual(ids);
});

test("a mandate comes with what it has spent, and without its open runs", () => {
  const { mandates } = indexOf(story().entities).mandates("acme", { ...ALL, agent: "bot" });
  expect(mandates.map(({ mandate, usage }) => [mandate.openRuns, usage?.spent])).toStrictEqual([
    [[], undefined],
    [[], [3]],
  ]);
});

test("evidence spans the mandate, oldest first, and counts the calls that reached each tool", () => {
  const evidence = evidenceIn(indexOf([...story().entities].reverse()));
  expect(evidence.receipts.map(({ runId, call, outcome }) => [runId, call.tool, outcome])).toStrictEqual([
    ["root", "crm_get", "SUCCEEDED"],
    ["child", "calc", "SUCCEEDED"],
    ["root", "web_post", "NOT_INVOKED"],
    ["root", "calc", "SUCCEEDED"],
    ["root", "calc", "SUCCEEDED"],
  ]);
  expect([evidence.run.id, evidence.mandate.terms.id, evidence.upstreamCalls]).toStrictEqual([
    "child",
    "m",
    [
      { tool: "calc", calls: 3 },
      { tool: "crm_get", calls: 1 },
    ],
  ]);
});

test.each([1, 2, 5])("pages of %i give every item once, and the last has no next", (limit) => {
  const index = indexOf(story().entities);
  const lists = {
    mandates: (limit, before) => index.mandates("acme", { ...ALL, before, limit }),
    runs: (limit, before) => index.runs("acme", { mandateId: "m", before, limit }),
    receipts: (limit, after) => evidenceIn(index, { after: after ?? 0, limit }),
  };
  for (const [field, pageOf] of Object.entries(lists)) {
    const pages = [pageOf(limit, null)];
    while (pages.at(-1).next !== null && pages.length < 10) pages.push(pageOf(limit, pages.at(-1).next));
    const whole = pageOf(100, null)[field];
    expect(pages.flatMap((page) => page[field])).toStrictEqual(whole);
    expect(pages).toHaveLength(Math.ceil(whole.length / limit));
  }
  expect(lists.runs(100, null).runs.map(({ id }) => id)).toStrictEqual(["child", "root"]);
});

test.each([
  [{}, ["calc", "calc", "web_post", "calc", "crm_get"]],
  [{ runId: "child" }, ["calc"]],
  [{ isDeniedOnly: true }, ["web_post"]],
  [{ runId: "child", isDeniedOnly: true }, []],
  [{ runId: "other" }, []],
])("%j finds the receipts of %j", (query, tools) => {
  const all = { mandateId: "m", runId: null, isDeniedOnly: false, before: null, limit: 100 };
  const { receipts } = indexOf(story().entities).receipts("acme", { ...all, ...query });
  expect(receipts.map(({ call }) => call.tool)).toStrictEqual(tools);
});

test("a receipt is found only under its own tenant and mandate", () => {
  const index = indexOf(story().entities);
  const [{ id }] = evidenceIn(index).receipts;
  const kindOf = (tenant, mandateId) => index.receipt(tenant, { mandateId, id }).kind;
  expect([kindOf("acme", "m"), kindOf("acme", "n"), kindOf("rival", "m")]).toStrictEqual([
    "ReceiptFound",
    "NothingFound",
    "NothingFound",
  ]);
});

test("a page ends early once it is large", () => {
  const reason = "x".repeat(2 * 1024 * 1024);
  const large = [...story().entities].map(([key, entity]) => [
    key,
    entity.state.kind === "Receipt" ? { ...entity, state: { ...entity.state, reason } } : entity,
  ]);
  const { receipts, next } = evidenceIn(indexOf(large));
  expect([receipts.length, next]).toStrictEqual([2, receipts[1].sequence]);
});

test("the newest version stands, in whatever order they come", () => {
  const after = story();
  const earlier = [...after.entities];
  const later = [...after.after(run.mandateRevoked()).entities];
  for (const entities of [earlier.concat(later), later.concat(earlier)]) {
    const evidence = evidenceIn(indexOf(entities));
    expect([evidence.run.ending, evidence.upstreamCalls[0].calls]).toStrictEqual(["REVOKED", 3]);
  }
});

test("another tenant finds nothing, and nor does an unknown id", () => {
  const index = indexOf(story().entities);
  const runs = (tenant, mandateId) => index.runs(tenant, { mandateId, before: null, limit: 100 });
  expect(mandatesIn(index, {}, "rival")).toStrictEqual([]);
  expect([runs("rival", "m"), runs("acme", "none")]).toStrictEqual([NOTHING, NOTHING]);
  expect([evidenceIn(index, {}, "rival"), evidenceIn(index, { runId: "none" })]).toStrictEqual([NOTHING, NOTHING]);
});

test("two tenants' counts stay apart under the same ids", () => {
  const entities = [...story().entities];
  const index = indexOf([...entities, ...entities.map(([key, entity]) => [key.replace("acme", "rival"), entity])]);
  expect(evidenceIn(index).upstreamCalls[0]).toStrictEqual({ tool: "calc", calls: 3 });
});

test("a mandate is forgotten when the engine forgets it", () => {
  const index = indexOf(story().entities);
  index.forgetBefore(START_MS + 8 * DAY_MS - 1);
  expect(evidenceIn(index).receipts).toHaveLength(5);
  index.forgetBefore(START_MS + 8 * DAY_MS);
  expect([mandatesIn(index), evidenceIn(index)]).toStrictEqual([["n"], NOTHING]);
});

test("a service that starts late answers from the log, and then keeps up", async () => {
  const world = await World.open();
  for (const each of [run.mandated(), run.started(), run.gatewayCall("calc")]) await world.decide(each);
  await world.startService();
  const codes = async () =>
    (await world.ask({ kind: "ShowEvidence", runId: "root", after: 0, limit: 10 })).receipts.map(({ code }) => code);
  expect(await codes()).toStrictEqual([null]);
  for (const each of [run.mandateRevoked(), run.gatewayCall("calc")]) await world.decide(each);
  expect(await codes()).toStrictEqual([null, "RUN_INACTIVE"]);
  const { mandates } = await world.ask({ kind: "ListMandates", ...ALL });
  const { runs } = await world.ask({ kind: "ListRuns", mandateId: "m", before: null, limit: 10 });
  expect([mandates[0].mandate.revocation.by, runs[0].ending]).toStrictEqual(["admin key", "REVOKED"]);
});
