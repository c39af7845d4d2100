import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sinkFilter } from "./filter.ts";
import { newSinkFilter } from "./filter-typos.ts";
import { sampleEvents } from "./testing/events.ts";

const problemsOf = (filter) =>
  newSinkFilter.safeParse(filter).error?.issues.map(({ path, message }) => `${path.join(".")}: ${message}`) ?? [];

test.each([
  [{ actions: ["Blocked"] }, "actions.0: no event has the action 'Blocked'; did you mean 'block'?"],
  [
    { actions: ["warn", "block, allow"] },
    `actions.1: 'block, allow' is read as one name; did you mean the list ["block", "allow"]?`,
  ],
  [{ actions: ["block allow"] }, '["block","allow"]'],
  [{ actions: ["policy.saved"] }, "did you mean 'policy.save'?"],
  [{ actions: ["pass"] }, "a call's actions are allow, warn"],
  [{ actions: ["block "] }, "did you mean 'block'?"],
  [{ agents: ["bot-*"] }, "agents.0: 'bot-*' is read literally"],
  [{ rules: ["a; b"] }, '["a", "b"]'],
  [{ tools: ["crm_\u200b*"] }, "tools.0: 'crm_\\u200b*' holds the invisible character U+200B"],
  [{ kinds: ["call"], actions: ["denied"] }, "call events have none of these actions"],
  [{ kinds: ["admin"], tools: ["crm_*"] }, "admin events name no tools"],
  [{ actions: ["tagged"], rules: ["r"] }, "output events name no rules"],
  [{ actions: ["requested"], min_severity: "high" }, "the severity of approval events is at most medium"],
])("%j is refused when it is typed, and still read when it is stored", (filter, problem) => {
  expect(problemsOf(filter)).toStrictEqual([expect.stringContaining(problem)]);
  expect(sinkFilter.parse(filter)).toStrictEqual(filter);
});

test("the narrowest filter for each sample event is accepted", () => {
  const filters = sampleEvents()
    .filter(({ kind }) => kind !== "test")
    .map(({ kind, action, severity, agent, tool, rules }) => ({
      ...{ kinds: [kind], actions: [action], min_severity: severity },
      ...(agent && { agents: [agent] }),
      ...(tool && { tools: [tool] }),
      ...(rules.length > 0 && { rules }),
    }));
  expect([...filters, {}, { actions: ["PUT /v1/tenant/me"] }].flatMap(problemsOf)).toStrictEqual([]);
});

test("every admin action that the engine or a route names is accepted", () => {
  const root = join(import.meta.dirname, "../../..");
  const sources = ["packages/engine/src", "services/front/src", "packages/audit/src"].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: "utf8" })
      .filter((file) => /(?<!\.test)\.ts$/.test(file))
      .map((file) => readFileSync(join(root, folder, file), "utf8")),
  );
  const actions = sources
    .flatMap((source) => source.match(/\baction(: | = ).*/g) ?? [])
    .flatMap((line) => line.match(/(?<=")[a-z-]+\.[a-z_-]+(?=")/g) ?? [])
    // A vote is reported as an approval event.
    .filter((action) => !["approval.approve", "approval.deny"].includes(action));
  expect(actions).toContain("policy.rollback");
  expect(actions.flatMap((action) => problemsOf({ actions: [action] }))).toStrictEqual([]);
});
