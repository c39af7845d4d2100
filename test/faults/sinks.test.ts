import { readFileSync } from "node:fs";
import { eventually } from "@headgate/log/testing";
import { expect, onTestFinished, test } from "vitest";
import { SINKS } from "../e2e/support/http.ts";
import { startReceivers } from "../e2e/support/receivers.ts";
import { openHistory } from "../support/history.ts";
import { describeModes, freshEnvironment, startServer } from "../support/server.ts";
import { policy, publish, readContract, readCustomer } from "../support/story.ts";

const SIEM = `${SINKS}/siem`;

describeModes("a sink through restarts", (mode) => {
  test("keeps its backlog and its dead letters, and goes nowhere that the operator has since ruled out", async () => {
    const receivers = await startReceivers();
    const server = await startServer(mode, { HEADGATE_ALLOWED_HOSTS: receivers.host });
    onTestFinished(() => server.remove().then(receivers.close));
    const receiver = receivers.add(({ action }) => (action === "block" ? [422, "no blocks"] : undefined));
    const delivery = async () => (await server.admin.ok("GET", SIEM)).sink.delivery;
    await server.admin.register();
    await server.admin.savePolicy(policy);
    await server.admin.ok("PUT", SIEM, { settings: receiver.settings, filter: { kinds: ["call"] } });
    for (const call of [readContract, publish]) await server.runtime.check("s", call);
    await eventually(delivery).toMatchObject({ dead_letters: 1, pending_since: null });

    await server.restart("SIGTERM", { HEADGATE_ALLOWED_HOSTS: "127.0.0.1:1" });
    await server.runtime.check("s", readCustomer);
    await eventually(delivery).toMatchObject({
      error: expect.stringContaining("HEADGATE_ALLOWED_HOSTS"),
      dead_letters: 1,
    });
    expect(receiver.tries).toHaveLength(2);

    await server.restart("SIGKILL", { HEADGATE_ALLOWED_HOSTS: receivers.host });
    await eventually(() => receiver.events.map(({ tool }) => tool)).toStrictEqual([
      "drive_read_file",
      "crm_get_account",
    ]);
    receiver.answer = () => undefined;
    await server.admin.ok("POST", `${SIEM}/dead-letters/resend`, {});
    await eventually(receiver.brief).toStrictEqual(["call allow", "call block", "call allow"]);
    if (mode === "kafka") await expectOnTopics(server.env, receiver.events);
  });
});

test("{tenant} in the operator's path gives each tenant a file of its own", async () => {
  const env = freshEnvironment("embedded");
  const server = await startServer("embedded", {
    ...env,
    HEADGATE_SINK_FILES: `trail=${env.HEADGATE_DATA_DIR}/{tenant}.jsonl`,
  });
  onTestFinished(server.remove);
  for (const { id, admin } of [await server.admin.newTenant(), await server.admin.newTenant()]) {
    await admin.ok("PUT", SIEM, { settings: { type: "file", file: "trail" }, filter: { kinds: ["call"] } });
    await admin.ok("POST", `${SIEM}/test`);
    expect(JSON.parse(readFileSync(`${env.HEADGATE_DATA_DIR}/${id}.jsonl`, "utf8")).tenant_id).toBe(id);
  }
});

/** Each event is on both topics as JSON under its id, and a repeat is the same bytes. */
async function expectOnTopics(env, events) {
  const { log } = await openHistory(env);
  onTestFinished(() => log.close());
  for (const [topic, idOf] of [
    ["asim", (body) => body.EventOriginalUid],
    ["ocsf", (body) => body.metadata.uid],
  ]) {
    const values = new Map();
    async function ids() {
      for (let partition = 0; partition < log.partitionCount(topic); partition++) {
        const { end: until } = await log.bounds({ topic, partition });
        for await (const { records } of log.read(
          { topic, partition },
          { from: 0, until, signal: new AbortController().signal },
        ))
          for (const { key, value } of records) values.set(`${value}`, key);
      }
      return [...values.values()];
    }
    await eventually(ids).toEqual(expect.arrayContaining(events.map(({ id }) => id)));
    expect([...values.keys()].map((text) => idOf(JSON.parse(text)))).toStrictEqual([...new Set(values.values())]);
  }
}
