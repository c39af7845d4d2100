import { expect, onTestFinished, test } from "vitest";
import { AGENT } from "../support/client.ts";
import { describeCluster } from "../support/cluster.ts";
import { startServer } from "../support/server.ts";
import { policy, readContract } from "../support/story.ts";

const outputsOf = async (admin) => (await admin.ok("GET", "/v1/tenant/me/status")).outputs;
const naming = (...never_reported_by) => ({ needed_for: ["tags", "tag_classifications"], never_reported_by });

/** One agent only calls, one also reports an output, and one does nothing. */
async function work({ admin, runtime }) {
  for (const agent of ["diligent", "idle"]) await admin.register(agent);
  await runtime.check("s", readContract);
  await runtime.check("s", readContract, { agent_key: "diligent" });
  await runtime.output("s", "Nothing of note", { ...readContract, agent_key: "diligent" });
}

test("embedded, the status names an agent that reports no outputs once a policy needs them, and after a crash", async () => {
  const server = await startServer("embedded");
  onTestFinished(() => server.remove());
  await server.admin.register();
  await work(server);
  expect(await outputsOf(server.admin)).toStrictEqual({ needed_for: [], never_reported_by: [] });
  await server.admin.savePolicy(policy);
  await server.restart("SIGKILL");
  expect(await outputsOf(server.admin)).toStrictEqual(naming(AGENT));
});

describeCluster("an agent that reports no outputs", { HEADGATE_CHECKPOINT_INTERVAL_MS: "200" }, (cluster) => {
  test("is named by every front, also after a restart, until it reports one", async () => {
    // The status waits for an answer from every service.
    await Promise.all(["replay", "sinks"].map((name) => cluster.add(name)));
    const tenant = await cluster.newTenant();
    const onEachFront = () => Promise.all(cluster.fronts.map((front) => outputsOf(front.for(tenant.admin))));
    await work(tenant);
    await cluster.fronts[1].restart();
    expect(await onEachFront()).toStrictEqual([naming(AGENT), naming(AGENT)]);
    await tenant.b.output("s", "Nothing of note", readContract);
    expect(await onEachFront()).toStrictEqual([naming(), naming()]);
  });
});
