import { describeWithServers, startRegistry } from "@headgate/infra/testing";
import { expect, onTestFinished, test } from "vitest";
import { newSession } from "../support/client.ts";
import { openHistory } from "../support/history.ts";
import { startServer } from "../support/server.ts";
import { mailOut, policy, publish, readContract, textWithSsn } from "../support/story.ts";

const [SINGLE_OBJECT, CONFLUENT] = [0xc3, 0];

describeWithServers("a Schema Registry", () => {
  test("can be added to a server that has a history, whose log then holds both wire formats", async () => {
    const [registry, server] = await Promise.all([startRegistry(), startServer("kafka")]);
    onTestFinished(() => Promise.all([server.remove(), registry.stop()]).then(() => {}));
    const [before, after] = [newSession(), newSession()];
    await server.admin.register();
    await server.admin.savePolicy(policy);
    await server.runtime.check(before, readContract);

    await server.restart("SIGTERM", { HEADGATE_SCHEMA_REGISTRY_URL: registry.url });
    await server.runtime.output(after, textWithSsn);
    await server.restart();

    const actions = [await server.runtime.action(before, publish), await server.runtime.action(after, mailOut)];
    expect(actions).toStrictEqual(["block", "block"]);
    const { log } = await openHistory(server.env);
    onTestFinished(() => log.close());
    const formats = new Set();
    for (const at of [0, 1].map((partition) => ({ topic: "decisions", partition }))) {
      const options = { from: 0, until: (await log.bounds(at)).end, signal: new AbortController().signal };
      for await (const { records } of log.read(at, options)) for (const { value } of records) formats.add(value[0]);
    }
    expect(formats).toStrictEqual(new Set([SINGLE_OBJECT, CONFLUENT]));
  }, 600_000);
});
