import { expect, test } from "vitest";
import { CALL_QUEUE } from "../../services/front/src/stream/backpressure.ts";
import { newSession } from "../support/client.ts";
import { describeCluster } from "../support/cluster.ts";
import { mailIn, publish, readContract, textWithSsn } from "../support/story.ts";

const CALLS = CALL_QUEUE.capacity + 100;

describeCluster("more calls and outputs at once than a tenant may have in the log", {}, (cluster) => {
  const burst = (client, session, call) =>
    Promise.all(Array.from({ length: CALLS }, () => client.check(session, call)));

  test("calls are all judged", async () => {
    const [tenant, session] = [await cluster.newTenant(), newSession()];
    await tenant.a.check(session, readContract);
    const answers = await burst(tenant.a, session, publish);
    expect(answers.filter(({ action, degraded }) => action === "block" && !degraded)).toHaveLength(CALLS);
  });

  test("calls are all answered as degraded in an outage, and none is refused for the wait", async () => {
    const tenant = await cluster.newTenant();
    await tenant.a.check(newSession(), mailIn);
    cluster.fronts[0].proxy.goDown();
    const answers = await burst(tenant.a, newSession(), mailIn);
    expect(answers.filter(({ allowed, degraded }) => allowed && degraded)).toHaveLength(CALLS);
  });

  const outputBurst = (client) => {
    const [small, large] = [100, 1000].map((kib) => `${textWithSsn}${" ".repeat(kib * 1024)}`);
    const outputs = [...Array(50).fill(small), ...Array(12).fill(large)];
    return Promise.all(outputs.map((output) => client.output(newSession(), output)));
  };
  const tagsOf = (answers) => new Set(answers.map(({ tags }) => tags.join()));

  test("outputs are all scanned", async () => {
    expect(tagsOf(await outputBurst((await cluster.newTenant()).a))).toStrictEqual(new Set(["PII,SSN"]));
  });

  test("outputs are all noted as unscanned while the recorder is down, and none is refused for the wait", async () => {
    const tenant = await cluster.newTenant();
    await cluster.recorder.stop();
    expect(tagsOf(await outputBurst(tenant.a))).toStrictEqual(new Set(["unscanned"]));
  });
});
