import { expect, onTestFinished, test } from "vitest";
import { RequestIndex } from "./request-index.ts";
import { NO_FILTER } from "./testing/world.ts";

const KEPT_MS = 10_000;

function request(sequence, { rules = ["ask"], status = "pending", expiresAtMs = 1000, ...use } = {}) {
  return {
    kind: "Request",
    id: `apr_${sequence}`,
    sequence,
    status,
    createdAtMs: 0,
    expiresAtMs,
    use: { agent: "bot", session: "s1", tool: "mail_send", ...use },
    violations: rules.map((ruleId) => ({ ruleId })),
  };
}

function put(index, state, { tenant = "acme", version = state.sequence } = {}) {
  index.set(`${tenant}/Request/${state.id}`, { version, expiresAtMs: state.expiresAtMs + KEPT_MS, state });
}

function indexOf(...requests) {
  const index = new RequestIndex();
  onTestFinished(() => index.close());
  for (const each of requests) put(index, each);
  return index;
}

function found(index, filter, { before = null, limit = 100, atMs = 0 } = {}) {
  const { requests, total } = index.find("acme", { ...NO_FILTER, ...filter }, before, limit, atMs);
  return { sequences: requests.map(({ sequence }) => sequence), total };
}

test.each([
  [{}, [5, 4, 3, 2, 1]],
  [{ agent: "aide" }, [5, 2]],
  [{ session: "s1" }, [4, 2, 1]],
  [{ tool: "web_post" }, [4]],
  [{ rule: "legal" }, [5, 4]],
  [{ rule: "leg" }, []],
  [{ session: "" }, []],
  [{ agent: "%" }, []],
  [{ agent: "aide", rule: "ask", status: "pending" }, [2]],
])("the filter %j finds %j", (filter, sequences) => {
  const index = indexOf(
    request(3, { session: null }),
    request(1),
    request(2, { agent: "aide" }),
    request(4, { tool: "web_post", rules: ["ask", "legal"] }),
    request(5, { agent: "aide", session: "s2", rules: ["legal"] }),
  );
  expect(found(index, filter)).toStrictEqual({ sequences, total: sequences.length });
});

test("a page begins before a sequence, and its total is that of all pages", () => {
  const index = indexOf(...[2, 4, 6, 8, 10].map((sequence) => request(sequence)), request(5, { agent: "aide" }));
  expect([null, 8, 4, 2].map((before) => found(index, { agent: "bot" }, { before, limit: 2 }))).toStrictEqual(
    [[10, 8], [6, 4], [2], []].map((sequences) => ({ sequences, total: 5 })),
  );
});

test.each([
  [999, { pending: [1], approved: [2], denied: [3], consumed: [4], expired: [5] }],
  [1000, { pending: [], approved: [], denied: [3], consumed: [4], expired: [5, 2, 1] }],
])("at %i ms, a request has the status that the clock gives it, whatever the log says", (atMs, expected) => {
  const index = indexOf(...Object.keys(expected).map((status, index) => request(index + 1, { status })));
  for (const [status, sequences] of Object.entries(expected)) {
    const requests = sequences.map((sequence) => request(sequence, { status }));
    const page = index.find("acme", { ...NO_FILTER, status }, null, 10, atMs);
    expect(page).toStrictEqual({ requests, total: requests.length });
    expect(requests.map(({ id }) => index.get("acme", id, atMs))).toStrictEqual(requests);
  }
});

test("the highest version stands, in whatever order they come", () => {
  const index = indexOf(request(1));
  put(index, request(1, { status: "consumed" }), { version: 9 });
  put(index, request(1, { status: "approved" }), { version: 5 });
  expect(index.get("acme", "apr_1", 0)).toStrictEqual(request(1, { status: "consumed" }));
  expect(["approved", "consumed"].map((status) => found(index, { status }).total)).toStrictEqual([0, 1]);
});

test("two tenants have requests of the same id, and each sees its own", () => {
  const index = indexOf(request(1));
  put(index, request(1, { status: "denied" }), { tenant: "rival", version: 2 });
  const statuses = ["acme", "rival", "other"].map((tenant) => index.get(tenant, "apr_1", 0)?.status);
  expect(statuses).toStrictEqual(["pending", "denied", undefined]);
  expect(found(index, {})).toStrictEqual({ sequences: [1], total: 1 });
});

test("the overdue are those still open past their time, longest overdue first", () => {
  const index = indexOf(
    request(1),
    request(2, { status: "approved", expiresAtMs: 900 }),
    request(3, { expiresAtMs: 1001 }),
    ...["denied", "consumed", "expired"].map((status, index) => request(4 + index, { status })),
  );
  const overdue = ["apr_2", "apr_1"].map((id) => ({ tenant: "acme", id }));
  expect([index.overdue(1000, 10), index.overdue(1000, 1)]).toStrictEqual([overdue, overdue.slice(0, 1)]);
});

test("a request is forgotten when the decider forgets it", () => {
  const index = indexOf(request(1), request(2, { expiresAtMs: 1001 }));
  index.forgetBefore(1000 + KEPT_MS);
  expect(found(index, {})).toStrictEqual({ sequences: [2], total: 1 });
});
