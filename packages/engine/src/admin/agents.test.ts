import { expect, test } from "vitest";
import { given, rejected, START_MS } from "../testing/driver.ts";
import { PROFILE, registered, removed, updated, wait } from "../testing/steps.ts";

test.each([
  { name: "" },
  { description: "Files tickets" },
  { status: "inactive" },
  { tools: [] },
  { rolePermissions: [{ role: "sales", tools: ["crm_*"] }] },
  { agentPermissionsJson: '{"a":1}' },
])("an update of %j leaves the rest of the profile", (patch) => {
  const after = given(wait(1));
  const agent = { id: "bot", profile: { ...PROFILE, ...patch }, createdAtMs: START_MS, updatedAtMs: START_MS + 1000 };
  expect(after.outcome(updated("bot", patch)).agent).toMatchObject(agent);
  expect(after.tenant.read("Agent", "bot")).toStrictEqual({ kind: "Agent", ...agent, outputs: null });
});

test("an agent is registered once", () => {
  const after = given();
  expect(after.outcome(registered("bot", { tools: [] }))).toStrictEqual(
    rejected("conflict", "Agent 'bot' already exists"),
  );
  expect(after.tenant.read("Agent", "bot").profile).toStrictEqual(PROFILE);
});

test("a removal gives back the agent, which is then not found", () => {
  const after = given();
  expect(after.outcome(removed("bot")).agent.profile).toStrictEqual(PROFILE);
  for (const step of [removed("bot"), updated("bot", { name: "Back" })]) {
    expect(after.outcome(step)).toStrictEqual(rejected("not_found", "Agent 'bot' not found"));
  }
});
