import { describe, expect, test } from "vitest";
import { given, rejected } from "../testing/driver.ts";
import { Scene } from "../testing/scene.ts";
import * as step from "../testing/steps.ts";

const { byKey, call, issued, registered, scanned } = step;

const EVE = "eve@example.net";
const POLICY = {
  apps: { inbox: { tools: "inbox", untrusted: true } },
  trusted_fields: [{ tools: "contacts", fields: "email" }],
  rules: [
    ...["trusted", "untrusted", "nowhere"].map((id) => ({
      id,
      after: "anything",
      destination: { tools: "send" },
      when: { param: "to", from: id },
      action: "warn",
    })),
    ...["block", "require_approval"].map((action) => ({
      id: action,
      after: "anything",
      destination: { tools: "contacts" },
      when: { param: "meets", equals: action },
      action,
    })),
  ],
};

const newScene = () => new Scene(POLICY).after(registered("aide", { tools: ["calc"] }));
const originsOf = (scene) => scene.fired("send", { to: EVE });
const degraded = (allowed) => step.degraded(call("contacts"), { sender: "front-2", number: 1 }, allowed);
const crowd = () => Array.from({ length: 260 }, (_, index) => call(`calc_${index}`));

describe("an output vouches for nothing", () => {
  const aide = { agent: "aide" };

  test.each([
    ["with no call", [], {}],
    ["after its agent's call of another tool", [call("calc", aide)], aide],
    ["after another agent's call", [call("contacts")], aide],
    ["after a call that the registry refused", [call("contacts", aide)], aide],
    ["after a blocked call", [call("contacts", { params: { meets: "block" } })], {}],
    ["after a held call", [call("contacts", { params: { meets: "require_approval" } })], {}],
    ["after a call that was refused in an outage", [degraded(false)], {}],
    ["after a call in another session", [call("contacts", { session: "s2", user: "ann" })], { user: "ann" }],
    ["after a call on another route", [call("contacts", { route: "eu" })], {}],
    ["after an earlier output", [scanned("contacts", [])], {}],
    ["with no agent named and no call", [], { agent: "" }],
    ["once its call has merged with other facts", [call("contacts"), ...crowd()], {}],
  ])("%s", (_name, steps, options) => {
    const scene = newScene().after(...steps);
    expect(originsOf(scene.output("contacts", { email: EVE }, options))).not.toContain("trusted");
  });

  test("if its call comes after it", () => {
    const scene = newScene().output("contacts", { email: EVE }).after(call("contacts"));
    expect(originsOf(scene)).toStrictEqual(["nowhere"]);
  });
});

test.each([
  ["its agent's allowed call", [call("contacts")], {}],
  ["a call that was allowed in an outage", [degraded(true)], {}],
  ["any agent's call, if it names no agent", [call("contacts")], { agent: "" }],
  [
    "its call and another agent's repeat of it",
    [registered("c"), call("contacts"), call("contacts", { agent: "c" })],
    {},
  ],
  ["its call and a rejection's output", [call("contacts"), scanned("contacts", [], { agent: "aide" })], {}],
])("an output vouches after %s", (_name, steps, options) => {
  const scene = newScene().after(...steps);
  expect(originsOf(scene.output("contacts", { email: EVE }, options))).toStrictEqual(["trusted"]);
});

describe("an output with no allowed call", () => {
  const aide = { agent: "aide" };

  test("still adds its labels", () => {
    const after = given(scanned("crm_get", ["SSN"], aide));
    expect(after.send(step.publish()).rules).toStrictEqual(["no-publishing", "no-ssn"]);
  });

  test("cannot make a value that was made up count as seen in untrusted text", () => {
    expect(originsOf(newScene().output("inbox", EVE, aide))).toStrictEqual(["untrusted", "nowhere"]);
  });

  test("cannot stand in for the text of a read that was never reported", () => {
    const scene = newScene().after(call("inbox")).output("inbox", "harmless", aide);
    expect(originsOf(scene)).toStrictEqual(["untrusted", "nowhere"]);
  });

  test("cannot hide a value in later untrusted text by claiming to have written it", () => {
    const scene = newScene().output("save_note", "ok", { ...aide, params: { text: EVE } });
    expect(originsOf(scene.read("inbox", EVE))).toContain("untrusted");
  });
});

describe("a key that is bound to an agent", () => {
  const aide = { agent: "aide" };
  const withKey = (...steps) =>
    given(registered("aide", { tools: ["calc", "web_*"] }), issued("own", "runtime", "aide"), step.read(), ...steps);
  const view = (after, session = "s1") => after.outcome(byKey("own", step.event("SessionInspected", { session })));
  const refusal = (session) => rejected("not_found", `Agent 'aide' has made no allowed call in session '${session}'`);

  test.each([
    ["in which only others called", []],
    ["into which it posted an output", [scanned("calc", [], aide)]],
    ["in which the registry refused its call", [call("crm_get", aide)]],
    ["in which a rule blocked its call", [step.publish(aide)]],
    ["whose user it served elsewhere", [call("calc", { ...aide, session: "s2", user: "ann" })]],
  ])("cannot view a session %s, nor tell it from one that does not exist", (_name, steps) => {
    const after = withKey(...steps);
    expect([view(after), view(after, "none")]).toStrictEqual([refusal("s1"), refusal("none")]);
  });

  test("views a session in which its agent was allowed a call, also once that call has merged", () => {
    const after = withKey(call("calc", aide));
    expect(view(after).records).toHaveLength(1);
    expect(view(after.after(...crowd())).records).toHaveLength(1);
  });

  test("views its own session at the gateway before any call", () => {
    expect(view(withKey(), "headgate:own")).toStrictEqual({ kind: "SessionShown", records: [] });
  });
});
