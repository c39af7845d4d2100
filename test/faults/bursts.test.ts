import { expect, test } from "vitest";
import { limits } from "../../services/front/src/limits.ts";
import { newSession } from "../support/client.ts";
import { describeCluster } from "../support/cluster.ts";
import { mailIn, publish, readContract } from "../support/story.ts";

const CALLS = limits.judgingMax + 100;

describeCluster("more calls at once than a tenant may have in the log", {}, (cluster) => {
  const burst = (client, session, call) =>
    Promise.all(Array.from({ length: CALLS }, () => client.check(session, call)));

  test("are all judged", async () => {
    const [tenant, session] = [await cluster.newTenant(), newSession()];
    await tenant.a.check(session, readContract);
    const answers = await burst(tenant.a, session, publish);
    expect(answers.filter(({ action, degraded }) => action === "block" && !degraded)).toHaveLength(CALLS);
  });

  test("are all answered as degraded in an outage, and none is refused for the wait", async () => {
    const tenant = await cluster.newTenant();
    await tenant.a.check(newSession(), mailIn);
    cluster.fronts[0].proxy.goDown();
    const answers = await burst(tenant.a, newSession(), mailIn);
    expect(answers.filter(({ allowed, degraded }) => allowed && degraded)).toHaveLength(CALLS);
  });
});
