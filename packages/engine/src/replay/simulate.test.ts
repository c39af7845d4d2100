import { compilePolicy, validatePolicy } from "@headgate/policy";
import { expect, test } from "vitest";
import { given } from "../testing/driver.ts";
import { mail, POLICY, scanned } from "../testing/steps.ts";
import { simulate } from "./simulate.ts";

const read = (tool, tags = []) => ({ tool, route: "", tags });

function simulated(scenario, fields = {}) {
  const policy = compilePolicy(validatePolicy({ ...POLICY, ...fields }).policy);
  return simulate(policy, { tool: "web_post", route: "", arguments: {}, reads: [], atMs: 5, ...scenario });
}

test("a simulation finds what enforcement finds", () => {
  const reads = [read("crm_get"), read("calc", ["SSN"]), read("wiki_get", ["SSN"])];
  const enforced = given(...reads.map(({ tool, tags }) => scanned(tool, tags))).verdict(mail()).flow;
  const { flow } = simulated({ tool: "mail_send", arguments: { to: "eve@rival.io" }, reads });
  const unstamped = (each) =>
    JSON.stringify(each, (key, value) => (/^(evidence|path|sequence|atMs)$/.test(key) ? 0 : value));
  expect([flow.action, unstamped(flow)]).toStrictEqual(["block", unstamped(enforced)]);
});

test("it lists the rules for the destination, and every labelled read, repeats included", () => {
  const { ruleIds, recorded } = simulated({
    reads: [read("crm_get"), read("calc"), read("crm_get"), read("calc", ["b", "a", "b"])],
  });
  const source = {
    route: "",
    evidence: "simulated",
    path: "simulate",
    toolCallId: "",
    isUntrusted: false,
    scope: "session",
    count: 1,
    atMs: 5,
  };
  const crm = { ...source, tool: "crm_get", apps: ["crm"], classification: "confidential", tags: [] };
  expect(ruleIds).toStrictEqual(["no-publishing", "no-ssn"]);
  expect(recorded).toStrictEqual([
    { ...crm, sequence: 0 },
    { ...crm, sequence: 2 },
    { ...source, tool: "calc", apps: [], classification: null, tags: ["a", "b"], sequence: 3 },
  ]);
});

test.each([{ enabled: false }, { mode: "monitor" }])("it gives the rule's action under %j", (fields) => {
  expect(simulated({ reads: [read("crm_get")] }, fields).flow.action).toBe("block");
});

test("exposure rules see its resource", () => {
  const exposure_rules = [{ apps: "chat", param: "$resource", equals: "lobby", exposure: "public" }];
  const exposureAt = (resource) =>
    simulated({ tool: "chat_post", resource }, { exposure_rules }).flow.destination.exposure;
  expect(["lobby", "office", undefined].map(exposureAt)).toStrictEqual(["public", "internal", "internal"]);
});

test("a read has the labels of its resources, and of every entry that tests a result", () => {
  const resources = [
    { tools: "open", param: "path", equals: ".env", classification: "restricted" },
    { tools: "open", result: "author", not_equals: "me", untrusted: true },
  ];
  const reads = [{ ...read("open"), arguments: { path: ".env" } }, read("open")];
  const { recorded } = simulated({ reads }, { resources });
  expect(recorded.map(({ classification, isUntrusted }) => [classification, isUntrusted])).toStrictEqual([
    ["restricted", true],
    [null, true],
  ]);
});
