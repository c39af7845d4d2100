import { describe, expect, test } from "vitest";
import { outputUsesOf, policyInForce, reportsNoOutputs } from "../state/index.ts";
import { given } from "../testing/driver.ts";
import { policyOf } from "../testing/scene.ts";
import { call, overdue, registered, scanned, updated } from "../testing/steps.ts";

describe("an agent is said to report no outputs", () => {
  const unnamed = { agent: "" };

  test.each([
    ["before any call", [], false],
    ["after an allowed call", [call("calc")], true],
    ["after a refused call", [updated("bot", { tools: [] }), call("calc")], false],
    ["after an output and further calls", [call("calc"), scanned("calc", []), call("calc")], false],
    ["after an output whose scan is late", [call("calc"), overdue("calc", { sender: "r", number: 1 })], false],
    ["after another agent's output", [registered("aide"), call("calc"), scanned("calc", [], { agent: "aide" })], true],
    ["after an output that names no agent and answers its call", [call("calc"), scanned("calc", [], unnamed)], false],
    ["after such an output of another tool", [call("calc"), scanned("other", [], unnamed)], true],
    ["after a change of its profile", [call("calc"), updated("bot", { name: "Other" })], true],
    ["once it is disabled", [call("calc"), updated("bot", { status: "disabled" })], false],
  ])("%s", (_name, steps, isSaid) => {
    expect(reportsNoOutputs(given(...steps).tenant.read("Agent", "bot"))).toBe(isSaid);
  });
});

test("only an agent's first call and first output change it", () => {
  const { history } = given(...[1, 2, 3].flatMap(() => [call("calc"), call("calc"), scanned("calc", [])]));
  const changing = history.filter(({ decision }) => decision.changes.some(({ entity }) => entity === "acme/Agent/bot"));
  expect(changing.map(({ decision }) => decision.sequence)).toStrictEqual([2, 4, 6]);
});

const rules = (fields) => [{ id: "r", destination: { tools: "send" }, ...fields }];
const asking = (origins) => rules({ after: "anything", when: { param: "to", not_from: origins } });
const apps = { crm: { tools: "crm_*", classification: "confidential" } };
const byApp = { apps, rules: rules({ source: { apps: "crm" } }) };
const trusted_fields = [{ tools: "contacts", fields: "email" }];
const resource = (condition) => [{ tools: "get", ...condition, equals: "secret", classification: "restricted" }];
const store = (name) => ({ disk: { writes: { tools: "write", ...name }, reads: { tools: "open", param: "path" } } });

test.each([
  ["a rule on an app", byApp, []],
  ["a rule on a tag", { rules: rules({ source: { tags: "SSN" } }) }, ["tags"]],
  [
    "a class that a tag gives",
    { rules: rules({ source: { min_classification: "internal" } }) },
    ["tag_classifications"],
  ],
  ["a class that no tag gives", { rules: rules({ source: { classifications: "public" } }) }, []],
  ["the prompt as an origin", { trusted_fields, rules: asking("prompt") }, []],
  ["trusted domains", { trusted_domains: "acme.com", rules: asking("trusted") }, []],
  ["trusted fields", { trusted_fields, rules: asking(["prompt", "trusted"]) }, ["trusted_fields"]],
  ["untrusted text as an origin", { rules: asking("untrusted") }, ["origins"]],
  ["a resource by an argument", { ...byApp, resources: resource({ param: "kind" }) }, []],
  ["a resource by a result", { ...byApp, resources: resource({ result: "kind" }) }, ["resources"]],
  ["an item that an argument names", { ...byApp, stores: store({ param: "path" }) }, []],
  ["an item that a result names", { ...byApp, stores: store({ result: "id" }) }, ["stores"]],
])("what a policy needs outputs for: %s", (_name, policy, uses) => {
  expect(outputUsesOf(policyInForce(given(policyOf(policy)).tenant).active)).toStrictEqual(uses);
});
