import { describe, expect, test } from "vitest";
import { stateLimits } from "../limits.ts";
import { blocked, given, held, monitored, passed, START_MS } from "../testing/driver.ts";
import * as step from "../testing/steps.ts";

const { approved, askFirst, denied, mail, minting, read, saved, wait } = step;
const HOUR_MS = 3_600_000;
const WHY =
  "Cross-app flow requires approval by rule 'ask-first': confidential data from crm (crm_get) " +
  "may not be sent to mail (mail_send, external destination)";

/** The session outlasts every request. */
const policy = (...rules) => saved({ session_ttl_seconds: 86_400, rules: rules.length > 0 ? rules : [askFirst()] });
const tainted = (...rules) => given(policy(...rules), read());
const backlog = (after, agent = "bot") => after.tenant.read("Backlog", agent)?.pending ?? 0;

test("a held call opens a request that says what held it, and where its arguments are", () => {
  const after = tainted();
  const call = mail();
  call.body.call.workflow = "renewals";
  const { flow } = after.verdict(call);
  const { id } = flow.request;
  expect(id).toMatch(/^apr_[0-9a-f]{10}$/);
  expect(flow.message).toBe(`${WHY}. Approval request ${id} is pending.`);
  expect(flow.request).toStrictEqual({ id, requiredApprovals: 1, expiresAtMs: START_MS + HOUR_MS });
  expect(after.tenant.read("Request", id)).toStrictEqual({
    kind: "Request",
    id,
    sequence: 6,
    inputOffset: 5,
    use: call.body.call.use,
    resourceDigest: null,
    workflow: "renewals",
    destination: { tool: "mail_send", apps: ["mail"], exposure: "external" },
    violations: flow.violations,
    requiredApprovals: 1,
    status: "pending",
    approvals: [],
    denial: null,
    createdAtMs: START_MS,
    expiresAtMs: START_MS + HOUR_MS,
    approvedAtMs: null,
    consumedAtMs: null,
  });
});

test("the highest quorum counts, the first holding rule sets the lifetime, and a warning is no part of it", () => {
  const after = tainted(
    askFirst({ id: "note", action: "warn", min_approvals: 5 }),
    askFirst({ id: "one", approval_ttl_seconds: 120 }),
    askFirst({ id: "three", min_approvals: 3 }),
  );
  const request = after.tenant.read("Request", after.hold(mail()));
  expect([request.requiredApprovals, request.expiresAtMs - START_MS]).toStrictEqual([3, 120_000]);
  expect(request.violations.map(({ ruleId }) => ruleId)).toStrictEqual(["one", "three"]);
});

test.each([
  ["a monitoring tenant", step.tenantMode("monitor"), monitored("ask-first")],
  ["a monitoring policy", saved({ mode: "monitor" }), passed("ask-first")],
  ["a block beside the hold", step.scanned("crm_get", ["SSN"]), blocked("no-ssn", "ask-first")],
])("%s opens no request", (_name, scene, expected) => {
  const after = given(read(), scene);
  expect(after.send(mail())).toStrictEqual(expected);
  expect([...after.entities.keys()].filter((key) => key.includes("/Request/"))).toStrictEqual([]);
});

describe("a retry", () => {
  test("waits on the same request, until that runs out", () => {
    const after = tainted();
    const id = after.hold(mail());
    const { request } = after.after(wait(3599.999)).verdict(mail(undefined, { toolCallId: "another" })).flow;
    expect(request).toStrictEqual({ id, requiredApprovals: 1, expiresAtMs: START_MS + HOUR_MS });
    expect(backlog(after)).toBe(1);
    expect(after.after(wait(0.001)).hold(mail())).not.toBe(id);
  });

  test("of a check may come from another instance of the agent", () => {
    const after = tainted();
    expect(after.hold(mail(undefined, { instance: "i1" }))).toBe(after.hold(mail(undefined, { instance: "i2" })));
  });

  test("keeps the votes that its request has", () => {
    const after = tainted(askFirst({ min_approvals: 2 }));
    const id = after.hold(mail());
    expect(after.after(approved(id)).hold(mail())).toBe(id);
    expect(after.outcome(approved(id, "Bob")).request.status).toBe("approved");
  });

  test("with no proof opens a new request once the first is approved", () => {
    const after = tainted();
    const id = after.hold(mail());
    const second = after.after(approved(id)).hold(mail());
    expect([id, second].map((each) => after.tenant.read("Request", each).status)).toStrictEqual([
      "approved",
      "pending",
    ]);
  });

  test.each([
    ["a further rule", [askFirst(), askFirst({ id: "legal" })], false],
    ["a higher quorum", [askFirst({ min_approvals: 3 })], false],
    ["a lower quorum", [askFirst()], true],
  ])("under %s reuses its request only if that asks for enough", (_name, rules, isReused) => {
    const after = tainted(askFirst({ min_approvals: 2 }));
    const id = after.hold(mail());
    expect(after.after(policy(...rules)).hold(mail()) === id).toBe(isReused);
  });

  test("is another call if anything that an approval is bound to differs", () => {
    const after = given(step.registered("aide"), read(), read("crm_get", { session: "s2" }));
    const calls = [
      mail(),
      mail("mallory@rival.io"),
      step.call("mail_forward", { params: { to: "eve@rival.io" } }),
      ...[{ agent: "aide" }, { session: "s2" }, { user: "ann" }, { route: "eu" }].map((how) => mail(undefined, how)),
      ...[{}, { resource: "doc/2" }, { instance: "i2" }].map((how) => mail(undefined, minting(how))),
    ];
    const ids = calls.map((call) => after.hold(call));
    expect(new Set(ids).size).toBe(calls.length);
    expect(calls.map((call) => after.hold(call))).toStrictEqual(ids);
  });
});

describe("after a denial", () => {
  test("the call is blocked for a request's lifetime, with nobody asked", () => {
    const after = tainted();
    const id = after.hold(mail());
    const { action, flow } = after.after(wait(3599), denied(id), wait(3599.999)).verdict(mail());
    const until = new Date(START_MS + 2 * HOUR_MS - 1000).toISOString();
    expect([action, flow.request, flow.message]).toStrictEqual([
      "block",
      null,
      `${WHY}. Approval request ${id} was denied, and this call cannot be asked for again before ${until}.`,
    ]);
    expect(after.after(wait(0.001)).send(mail())).toStrictEqual(held("ask-first"));
  });

  test("another call may still be asked for", () => {
    const after = tainted();
    expect(after.after(denied(after.hold(mail()))).send(mail("bob@rival.io"))).toStrictEqual(held("ask-first"));
  });

  test.each([
    ["a check", {}],
    ["a mint", minting()],
  ])("of the earlier of two requests for %s, nobody is asked either", (_name, options) => {
    const after = tainted();
    const call = mail(undefined, options);
    const first = after.hold(call);
    const second = after.after(approved(first)).hold(call);
    expect(after.after(approved(second), denied(first)).send(call)).toStrictEqual(blocked("ask-first"));
  });
});

describe("an agent's backlog", () => {
  test("counts each request until it is approved, denied or reported to have run out, and no further", () => {
    const after = tainted(askFirst({ min_approvals: 2, approval_ttl_seconds: 60 }));
    const [a, b, c] = ["a", "b", "c"].map((name) => after.hold(mail(`${name}@rival.io`)));
    after.after(wait(30)).hold(mail());
    const steps = [approved(a), approved(a, "Bob"), denied(a), denied(b), denied(b), wait(30), step.ranOut(c)];
    const counts = [...steps, step.ranOut(c)].map((each) => backlog(after.after(each)));
    expect(counts).toStrictEqual([4, 3, 3, 2, 2, 2, 1, 1]);
  });

  test("empties with time alone, and a late report does not take it below nothing", () => {
    const after = tainted();
    const id = after.hold(mail());
    expect(backlog(after.after(wait(3600)))).toBe(0);
    after.after(denied(after.hold(mail("bob@rival.io"))), step.ranOut(id)).hold(mail());
    expect(backlog(after)).toBe(1);
  });

  test("when full blocks a new call, but neither a retry nor another agent", () => {
    const after = tainted().after(step.registered("aide"));
    const { length } = Array.from({ length: stateLimits.pendingRequestsPerAgentMax - 1 }, (_, index) =>
      after.hold(mail(`${index}@rival.io`)),
    );
    const last = after.hold(mail());
    const { action, flow } = after.verdict(mail("more@rival.io"));
    expect([action, flow.message]).toStrictEqual([
      "block",
      `${WHY}. Agent 'bot' has ${length + 1} approval requests pending, and can open no more.`,
    ]);
    expect(after.hold(mail())).toBe(last);
    expect(after.send(mail("more@rival.io", { agent: "aide" }))).toStrictEqual(held("ask-first"));
    expect(after.after(denied(last)).send(mail("more@rival.io"))).toStrictEqual(held("ask-first"));
  });
});
