import { afterAll, beforeAll, expect, test } from "vitest";
import { OPERATOR_KEY } from "../support/client.ts";
import { describeModes, startServer } from "../support/server.ts";
import { policy, publish, readContract } from "../support/story.ts";
import { commandFor, printed } from "./support/command.ts";
import { APPROVALS, AUDIT, POLICY, REGISTRY, TENANTS } from "./support/http.ts";

const PASSED = printed(expect.stringMatching(/^(PASS .*\n){12}12 passed, 0 failed\n$/));
const blockEverything = { id: "all", after: "anything", destination: { tools: "*" }, unless: { tools: "drive_*" } };

describeModes("headgate selftest", (mode) => {
  let server: Awaited<ReturnType<typeof startServer>>;
  beforeAll(async () => {
    server = await startServer(mode);
  });
  afterAll(() => server?.remove());

  test.concurrent.for([
    ["enforces", policy, "block"],
    ["only monitors", { ...policy, mode: "monitor" }, "pass"],
    ["blocks every other tool", { ...policy, unmatched_tools: { action: "block" }, rules: [blockEverything] }, "block"],
  ])("leaves real calls judged by a policy that %s", async ([, saved, expected], { expect }) => {
    const { admin, runtime } = await server.admin.newTenant(saved);
    const state = () => Promise.all([POLICY, REGISTRY, APPROVALS].map((path) => admin.ok("GET", path)));
    await runtime.check("s", readContract);
    const before = await state();

    let result: unknown;
    void commandFor(admin)("selftest").then((ended) => (result = ended));
    const judged = new Set<string>();
    do {
      const { action, guardrail_results } = await runtime.check("s", publish);
      judged.add(`${action}, ${guardrail_results.at(-1).details.flow_violations?.length} violation`);
    } while (!result);

    expect([...judged]).toStrictEqual([`${expected}, 1 violation`]);
    expect(result).toStrictEqual(PASSED);
    expect(await state()).toStrictEqual(before);
    expect((await admin.ok("GET", AUDIT)).entries[0].action).toBe("selftest.run");
  });

  test("passes again after a restart, and adds no tenant to the operator's list", async () => {
    const tenants = () => server.admin.as(OPERATOR_KEY).ok("GET", TENANTS);
    expect(await commandFor(server.admin)("selftest")).toStrictEqual(PASSED);
    await server.restart();
    expect(await commandFor(server.admin)("selftest")).toStrictEqual(PASSED);
    expect((await tenants()).tenants.filter(({ tenant_id }) => tenant_id.includes("selftest"))).toStrictEqual([]);
  });
});
