import { join } from "node:path";
import { encodeEvent } from "@headgate/event-store";
import { openSqliteLog } from "@headgate/log";
import { eventually, silent } from "@headgate/log/testing";
import { validateStoredPolicy } from "@headgate/policy";
import { openCodecs } from "@headgate/schemas";
import { afterAll, beforeAll, expect, test } from "vitest";
import { diagnosis } from "../support/refusals.ts";
import { startServer } from "../support/server.ts";
import { policy, publish, readContract, readCustomer } from "../support/story.ts";
import { commandFor } from "./support/command.ts";
import { POLICY, SHADOW, SINKS } from "./support/http.ts";

const drive = { tools: "drive_*, gdrive_*", classification: "confidential" };
const document = JSON.stringify(validateStoredPolicy({ ...policy, apps: { ...policy.apps, drive } }).policy);
const SLIP = `apps.drive.tools[0]: 'drive_*, gdrive_*' is read as one name; did you mean the list ["drive_*", "gdrive_*"]?`;

/** No route takes these any more, so they are put in the log as a front of release 0.1.0 would have put them. */
const EARLIER_EVENTS = [
  { kind: "PolicySaved", document, restoredFrom: null, ifVersion: null },
  { kind: "ShadowSet", document, isEnforced: false },
  { kind: "SinkAdjusted", id: "s", filterJson: '{"actions":["Blocked"]}', isEnabled: true },
];

let server: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => {
  server = await startServer("embedded", { HEADGATE_ALLOWED_HOSTS: "127.0.0.1" });
  await server.admin.register();
  const settings = { type: "slack", url: `${server.admin.url}/never-called` };
  await server.admin.ok("PUT", `${SINKS}/s`, { settings, enabled: false });
  await server.process.stop();

  const log = openSqliteLog({ file: join(server.env.HEADGATE_DATA_DIR, "log.sqlite"), logger: silent });
  const topics = { log, codecs: await openCodecs() };
  for (const [index, body] of EARLIER_EVENTS.entries()) {
    const metadata = { tenant: "default", id: { sender: "test", number: index + 1 }, keyId: null, traceparent: null };
    const { to, record } = encodeEvent(topics, { metadata, body });
    await log.append(to, [record]);
  }
  await log.close();
  await server.restart();
  // A call is decided after the events that are already in the log.
  await server.runtime.check("first", readCustomer);
});
afterAll(() => server?.remove());

test("a stored policy with a typo judges as it did", async () => {
  await server.runtime.check("drive", readContract);
  await server.runtime.check("crm", readCustomer);
  expect(await Promise.all(["drive", "crm"].map((session) => server.runtime.action(session, publish)))).toStrictEqual([
    "pass",
    "block",
  ]);
});

test("the doctor warns of the typo", async () => {
  expect(await diagnosis(server.env)).toContain(`warn policies: tenant default's policy has a typo: ${SLIP}`);
});

test("a stored shadow with a typo still gets its report", async () => {
  await eventually(async () => (await server.admin.send("GET", SHADOW)).json).toMatchObject({ caught_up: true });
});

test("whoever reads it, promotes it or rolls back to it is told of the typo, and it cannot be saved again", async () => {
  const { admin } = server;
  for (const path of [POLICY, `${POLICY}/versions/1`])
    expect((await admin.ok("GET", path)).typos).toStrictEqual([SLIP]);
  expect((await admin.ok("POST", `${SHADOW}/promote`, {})).warnings).toStrictEqual([SLIP]);
  for (const line of ["policy get", "policy rollback 1"]) {
    expect(await commandFor(admin)(line)).toMatchObject({ code: 0, stderr: `warning: ${SLIP}\n` });
  }
  expect((await admin.send("PUT", POLICY, document)).json.detail.errors).toStrictEqual([SLIP]);
});

test("a sink whose stored filter has a typo is not shown as healthy", async () => {
  await eventually(async () => (await server.admin.ok("GET", `${SINKS}/s`)).sink.delivery).toMatchObject({
    status: "failing",
    error: "filter.actions.0: no event has the action 'Blocked'; did you mean 'block'?",
  });
});
