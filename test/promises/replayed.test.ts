import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tenantPartition } from "@headgate/event-store";
import { describeWithServers } from "@headgate/infra/testing";
import { eventually } from "@headgate/log/testing";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { FLOW } from "../support/client.ts";
import { openHistory } from "../support/history.ts";
import { inBrief, replay } from "../support/replays.ts";
import { startServer } from "../support/server.ts";
import { mailOut, policy, publish, readContract } from "../support/story.ts";

describeWithServers("promise 7: what is gone is counted, and not guessed", () => {
  let server: Awaited<ReturnType<typeof startServer>>;
  beforeAll(async () => {
    server = await startServer("kafka", { HEADGATE_CHECKPOINT_INTERVAL_MS: "50" });
  });
  afterAll(() => server?.remove());

  test.each(["decisions", "tool-events"])(
    "a session that began before the oldest of %s is not judged",
    async (topic) => {
      const history = await openHistory(server.env);
      onTestFinished(() => history.log.close());
      const { id, admin, runtime } = await server.admin.newTenant(policy);
      const partition = tenantPartition(history.log, id);
      await runtime.check("old", readContract);
      // Until then, the services need what is about to be deleted.
      const { end } = await history.log.bounds({ topic: "decisions", partition });
      const checkpoint = async () =>
        (await history.read("lineage", partition)).findLast(({ value }) => value.state.kind === "Checkpoint");
      await eventually(async () => (await checkpoint())?.value.version).toBe(end);
      await history.deleteBefore(topic, partition, (await history.log.bounds({ topic, partition })).end);
      expect(await runtime.action("old", publish)).toBe("block");
      await admin.ok("DELETE", `${FLOW}/sessions/old`);
      await runtime.check("old", readContract);
      await runtime.check("old", publish);

      expect(inBrief(await replay(admin))).toStrictEqual({ calls: 3, unjudged: 1, before_history: 1 });
    },
  );

  test("a call whose key is destroyed is not judged", async () => {
    const { admin, runtime } = await server.admin.newTenant(policy);
    await runtime.check("s", readContract);
    expect([await runtime.action("s", publish), await runtime.action("s", mailOut)]).toStrictEqual(["block", "pass"]);
    const file = join(server.env.HEADGATE_DATA_DIR, "keyring.json");
    const keyring = JSON.parse(readFileSync(file, "utf8"));
    const sealingKeys = { next: Buffer.alloc(32, 7).toString("base64url") };
    writeFileSync(file, JSON.stringify({ ...keyring, sealWith: "next", sealingKeys }));
    await server.restart();

    expect(inBrief(await replay(server.admin.as(admin.key)))).toStrictEqual({
      calls: 3,
      unjudged: 2,
      unreadable_arguments: 2,
    });
  });
});
