import { describe, expect, test } from "vitest";
import { stateLimits } from "../limits.ts";
import { policyOf, Scene } from "../testing/scene.ts";

const policy = {
  apps: { own: { tools: ["clock", "mail", "write", "open"] }, paste: { tools: "paste", exposure: "external" } },
  unmatched_tools: { tags: "unclassified", exposure: "unknown" },
  exposure_rules: [
    { tools: "mail", param: "to", domain_not_in: "acme.com", exposure: "external" },
    { tools: ["mail", "paste"], param: "reply_all", equals: true, exposure: "unknown" },
  ],
  stores: { disk: { writes: { tools: "write", param: "path" }, reads: { tools: "open", param: "path" } } },
  rules: [
    {
      id: "out",
      source: { tags: "unclassified" },
      destination: { exposure: ["external", "public"] },
      unless: { exposure: "unknown" },
    },
  ],
};

describe("the tags of unmatched_tools", () => {
  test("come with a call, or with an output alone, of a tool that no app matches", () => {
    const called = new Scene(policy);
    called.verdict("export");
    const scenes = [called, new Scene(policy).output("export", ""), new Scene(policy).read("clock", "")];
    expect(scenes.map((scene) => scene.fired("paste"))).toStrictEqual([["out"], ["out"], []]);
  });

  test("follow data through a store", () => {
    const scene = new Scene(policy).read("export", "").read("write", "", { params: { path: "a" } });
    scene.verdict("open", { path: "a" }, { session: "s2" });
    expect(scene.fired("paste", {}, { session: "s2" })).toStrictEqual(["out"]);
  });

  test("reach reads that were made before the policy gave them", () => {
    const scene = new Scene({ ...policy, unmatched_tools: {} }).read("export", "").after(policyOf(policy));
    expect(scene.fired("paste")).toStrictEqual(["out"]);
  });

  test("outlast the merging of old reads", () => {
    const apps = { ...policy.apps, many: { tools: "many_*" } };
    const scene = new Scene({ ...policy, apps }).read("export", "");
    for (let count = 0; count <= stateLimits.factsMax; count++) scene.verdict(`many_${count}`);
    expect(scene.fired("paste")).toStrictEqual(["out"]);
  });
});

test.each([
  ["other", {}, []],
  ["mail", { to: "bob@acme.com", reply_all: true }, []],
  ["mail", { to: "eve@rival.io", reply_all: true }, ["out"]],
  ["paste", { reply_all: true }, ["out"]],
])("an exception for unknown exposure covers no call that is also known to leave: %s %j", (tool, params, fired) => {
  expect(new Scene(policy).read("export", "").fired(tool, params)).toStrictEqual(fired);
});
