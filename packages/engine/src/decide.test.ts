import { openCodecs } from "@headgate/schemas";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import eventSchema from "../../../schemas/avro/ToolEvent.avsc?raw";
import { decide, needs } from "./index.ts";
import { isExpired } from "./state/index.ts";
import { approvalHistory, playApprovals } from "./testing/approval-histories.ts";
import { Driver, decisionOf, fold, given, rejected } from "./testing/driver.ts";
import { history, play } from "./testing/histories.ts";
import { mandateHistory, playMandates } from "./testing/mandate-histories.ts";
import * as mandate from "./testing/mandate-steps.ts";
import { itemCleared, Scene } from "./testing/scene.ts";
import * as step from "./testing/steps.ts";

const codecs = await openCodecs();

describe("an error inside the engine", () => {
  test.each([
    ["when enforcing", []],
    ["under a monitoring policy", [step.saved({ mode: "monitor" })]],
    ["in a monitoring tenant", [step.tenantMode("monitor")]],
  ])("blocks the call %s, and is handed to the caller", (_name, steps) => {
    const after = given(...steps);
    const failing = (key) => (key.includes("/Lineage/") ? JSON.parse("{") : after.state(key));
    const { outcome, error } = decide(after.inputFor(step.mail()), failing);
    const message = "Cross-app flow could not be evaluated: an internal error occurred, and the decider has logged it";
    expect(outcome.verdict).toStrictEqual({
      allowed: false,
      action: "block",
      mode: "enforce",
      denial: { guardrail: "cross_app_flow", message },
      flow: null,
    });
    expect(error).toBeInstanceOf(SyntaxError);
  });

  test("leaves nothing half done, and the event counts as decided", () => {
    const after = given();
    const failing = (key) => (key === "acme/Tenant/" ? JSON.parse("{") : after.state(key));
    const { outcome, changes, policyVersion } = decide(after.inputFor(step.saved()), failing);
    expect([outcome, policyVersion]).toStrictEqual([rejected("engine_error", "An internal error occurred"), 1]);
    expect(changes.map(({ change }) => change)).toStrictEqual([{ kind: "EventSeen", number: 4 }]);
  });
});

describe("over recorded histories", () => {
  const ann = { user: "ann" };
  // What generated histories leave out: keys, refusals, probes, rollbacks, shadows, inspections and merged facts.
  const rest = given(
    step.issued("k", "approver", "bot"),
    step.revoked("k"),
    step.byKey("runtime", step.event("ActionRefused", { action: "key.create", target: "k", reason: "no" })),
    step.event("Probed"),
    step.byKey(null, step.event("LossAccepted", { file: "log.sqlite", detail: "2 records" })),
    step.saved({}, 1),
    step.event("ShadowSet", { document: step.saved().body.document, isEnforced: true }),
    step.event("ShadowPromoted", { sequence: null, isForced: false }),
    step.event("SinkSet", {
      id: "siem",
      terms: { type: "file", place: "trail", settings: step.inClear({}), filterJson: "{}", isEnabled: true },
      sinceMs: null,
    }),
    step.event("SinkAdjusted", { id: "siem", filterJson: null, isEnabled: false }),
    step.event("ActionTaken", { action: "history.export", target: "all", detail: "" }),
    ...Array.from({ length: 258 }, (_, index) => step.read(`crm_${index}`, ann)),
    step.mail("eve@rival.io", ann),
    step.event("SessionInspected", { session: "s1" }),
  );
  const provider = {
    issuer: "https://id.acme.com",
    audience: "headgate",
    jwksJson: null,
    jwksUrl: "https://id.acme.com/k",
  };
  const identities = given(
    step.scanned("crm_get", ["PII", "SSN"], ann),
    step.scanned("crm_get", ["PII", "SSN"], ann),
    step.dismissed(5, { tags: ["SSN"] }),
    step.event("SigningKeyPublished", { key: { id: "grant-1", purpose: "grant", x: "public half" }, keptMs: 1000 }),
    step.event("IdentityProviderSet", { provider }),
    step.event("IdentityProviderSet", { provider: null }),
    step.tokenRequested(),
    step.instanceRevoked("i1", "went astray"),
  );
  const signIns = given(
    step.signInProviderSet(),
    step.personSignedIn("dana", 4),
    step.signedIn("browser"),
    step.signedOut("dana"),
    step.signInProviderRemoved(),
  );
  const mandates = mandate.givenRun(
    { budgets: [mandate.budget("cases_*", 1)] },
    mandate.upstreamSet("desk"),
    mandate.upstreamRemoved("desk"),
    mandate.delegated("child", "root", { by: mandate.proof("root") }),
    mandate.inspected("child"),
  );
  mandate.use(mandates, "payments_list", { issues: { payer: ["subject", "PAYMENT"] } });
  mandate.use(mandates, "cases_find", { run: "child", params: { subject: "payer" }, issues: { found: ["case"] } });
  mandate.use(mandates, "people_resolve", { params: { case: "found" } });
  mandates.after(mandate.ended("child"), mandate.retried("again", "child"), mandate.mandateRevoked());
  const { driver: traced } = new Scene({
    apps: { web: { tools: "web_*", untrusted: true } },
    resources: [{ tools: "web_get", result: "secret", equals: true, tags: "secret" }],
    stores: { disk: { writes: { tools: "write", param: "path" }, reads: { tools: "open", param: "path" } } },
    trusted_fields: [{ tools: "web_get", fields: "owner" }],
    rules: [
      { id: "r", after: "untrusted", destination: { tools: "write" }, unless: { param: "path", from: "prompt" } },
    ],
  })
    .prompt("Save it as notes/a")
    .read("web_get", { owner: "Kim", secret: true }, { params: { url: "example.com" } })
    .read("write", "ok", { params: { path: "notes/a" } })
    .after(step.call("write", { params: { path: "b" } }), itemCleared("disk", "notes/a"));
  const generated = (arbitrary, player, numRuns) =>
    fc.sample(arbitrary, { seed: 7, numRuns }).map((moves) => {
      const driver = new Driver();
      Array.from(player(moves, driver));
      return driver;
    });
  const drivers = [
    rest,
    identities,
    signIns,
    mandates,
    traced,
    ...generated(history, play, 25),
    ...generated(approvalHistory, playApprovals, 12),
    ...generated(mandateHistory, playMandates, 2),
  ];

  async function throughAvro(topic, values) {
    const codec = codecs[topic];
    const decoded = await codec.decodeAll(values.map((value) => ({ value: codec.encode(value) })));
    return decoded.map(([, value]) => value);
  }
  // Decoded records are instances of avsc's classes.
  const plain = (value) => JSON.parse(JSON.stringify(value));
  const decisionsOf = ({ history }) => history.map(({ decision }) => decision);

  test("they hold every kind of event", () => {
    const kinds = drivers.flatMap(({ history }) => history.map(({ input }) => input.event.body.kind));
    const { type: bodies } = JSON.parse(eventSchema).fields.find(({ name }) => name === "body");
    expect(new Set(kinds)).toStrictEqual(new Set(bodies.map(({ name }) => name)));
  });

  test("events that went through Avro give the same decisions, byte for byte", async () => {
    const codec = codecs.decisions;
    for (const { history } of drivers) {
      const entities = new Map();
      const events = await throughAvro(
        "tool-events",
        history.map(({ input }) => input.event),
      );
      for (const [index, { input, decision }] of history.entries()) {
        const again = decisionOf(
          input,
          decide({ ...input, event: events[index] }, (key) => entities.get(key)),
        );
        expect(codec.encode(again).toString("hex")).toBe(codec.encode(decision).toString("hex"));
        fold(entities, again);
      }
    }
  });

  test("decisions that went through Avro fold to the same state, even if some are folded twice", async () => {
    for (const driver of drivers) {
      const decisions = await throughAvro("decisions", decisionsOf(driver));
      const entities = new Map();
      for (const decision of [...decisions, ...decisions.slice(0, -1)]) fold(entities, decision);
      expect(plain([...entities])).toStrictEqual(plain([...driver.entities]));
      expect(plain(await throughAvro("lineage", [...entities.values()]))).toStrictEqual(plain([...entities.values()]));
    }
  });

  test("outcomes lose nothing in Avro", async () => {
    const decisions = drivers.flatMap(decisionsOf);
    const decoded = await throughAvro("decisions", decisions);
    // Each of these is its entity's state, whose `kind` has no place in a plain record.
    const states = ["agent", "request", "mandate", "run"];
    const untagged = (state) => state && { ...state, kind: undefined };
    const outcomes = (some) =>
      plain(
        some.map(({ outcome }) => ({
          ...outcome,
          ...Object.fromEntries(states.map((field) => [field, untagged(outcome[field])])),
        })),
      );
    expect(outcomes(decoded)).toStrictEqual(outcomes(decisions));
  });

  const aliveIn = (entities, atMs) => (key) => {
    const entity = entities.get(key);
    return entity && !isExpired(entity, atMs) ? entity : undefined;
  };

  test("each change names the version that it replaces, unless that has expired", () => {
    for (const driver of drivers) {
      const entities = new Map();
      for (const decision of decisionsOf(driver)) {
        for (const { entity, previousVersion } of decision.changes)
          expect(previousVersion).toBe(aliveIn(entities, decision.atMs)(entity)?.version ?? null);
        fold(entities, decision);
      }
    }
  });

  test("a decision is the same whether or not a sweep has dropped what has expired", () => {
    let revived = 0;
    for (const { history } of drivers) {
      const entities = new Map();
      for (const { input, decision } of history) {
        const swept = aliveIn(entities, input.atMs);
        expect(decisionOf(input, decide(input, swept))).toStrictEqual(decision);
        revived += decision.changes.filter(({ entity }) => entities.has(entity) && !swept(entity)).length;
        fold(entities, decision);
      }
    }
    expect(revived).toBeGreaterThan(0);
  });

  test("`needs` names the session that a call or an output reads, and the rest is found by asking", () => {
    const unnamed = new Set();
    for (const { history } of drivers) {
      const entities = new Map();
      for (const { input, decision } of history) {
        const [named, asked] = [needs(input.event), new Set()];
        decide(input, (key) => asked.add(key) && entities.get(key));
        expect(named.filter((key) => !asked.has(key))).toStrictEqual([]);
        const isToolUse = "call" in input.event.body || "output" in input.event.body;
        for (const key of asked)
          if (isToolUse && !named.includes(key)) unnamed.add(key.match(/^acme\/(Lineage\/\w+|\w+)/)[1]);
        fold(entities, decision);
      }
    }
    const shared = ["Agent", "ApiKey", "PolicyVersion", "Sender", "Tenant"];
    const whenHeld = ["AuditEntry", "Backlog", "Hold", "Request"];
    const whenMinting = ["Capability", "Instance"];
    const underMandate = ["Mandate", "Receipt", "Reference", "Run", "Tally", "Usage"];
    expect(unnamed).toStrictEqual(
      new Set([...shared, ...whenHeld, ...whenMinting, ...underMandate, "Lineage/principal", "Origins", "StoredItem"]),
    );
  });

  test("`needs` names a capability that is presented", () => {
    expect(needs(given().inputFor(step.presented("cap_1")).event)).toStrictEqual(["acme/Capability/cap_1"]);
  });
});
