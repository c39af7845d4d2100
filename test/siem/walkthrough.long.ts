import { eventually } from "@headgate/log/testing";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { AGENT, POLICY, walkthrough } from "../../services/front/src/admin/selftest/walkthrough.ts";
import { SINKS } from "../e2e/support/http.ts";
import { describeModes, startServer } from "../support/server.ts";
import { startOpenSearch } from "./opensearch.ts";
import { startRsyslog } from "./rsyslog.ts";

const [ALLOW, BLOCK, HOLD] = ["call allow", "call block", "call require_approval"];
const WALKTHROUGH = [
  ...["admin agent.register", "admin policy.save", ALLOW, BLOCK, ALLOW, ALLOW, "call warn"],
  ...[ALLOW, HOLD, "approval requested", HOLD, ALLOW, "approval approved"],
  ...[BLOCK, "admin approval.use", ALLOW, "approval consumed", BLOCK, "admin approval.use"],
];

let openSearch: Awaited<ReturnType<typeof startOpenSearch>>;
beforeAll(async () => {
  openSearch = await startOpenSearch();
}, 900_000);
afterAll(() => openSearch?.remove());

describeModes("the walkthrough", (mode) => {
  test("reaches rsyslog over TCP and TLS, and OpenSearch in each format", async () => {
    const rsyslog = await startRsyslog();
    onTestFinished(rsyslog.remove);
    const server = await startServer(mode, { HEADGATE_ALLOWED_HOSTS: "127.0.0.1" });
    onTestFinished(server.remove);
    const index = (format) => ({ type: "opensearch", url: openSearch.url, index: `${mode}-${format}`, format });
    const sinks = {
      tcp: { type: "syslog", url: rsyslog.tcpUrl },
      tls: { type: "syslog", url: rsyslog.tlsUrl, ca: rsyslog.ca },
      ...Object.fromEntries(["headgate", "ocsf", "asim"].map((format) => [format, index(format)])),
    };
    for (const [id, settings] of Object.entries(sinks)) await server.admin.ok("PUT", `${SINKS}/${id}`, { settings });

    await server.admin.register(AGENT);
    await server.admin.savePolicy(POLICY);
    const request = (_answer, method, path, body) => server.admin.ok(method, path, body);
    for await (const [claim, failure] of walkthrough(request, "run")) expect(failure, claim).toBeNull();

    const bodies = async (format) => (await openSearch.documents(`${mode}-${format}`)).map(({ body }) => body);
    const events = async () =>
      (await bodies("headgate"))
        .filter(({ action }) => action !== "sink.create")
        .sort((a, b) => a.sequence - b.sequence || (a.id < b.id ? -1 : 1));
    await eventually(async () => (await events()).map(({ kind, action }) => `${kind} ${action}`)).toStrictEqual(
      WALKTHROUGH,
    );

    const ids = (await events()).map(({ id }) => id);
    const idsIn = {
      ocsf: async () => (await bodies("ocsf")).map(({ metadata }) => metadata.uid),
      asim: async () => (await bodies("asim")).map(({ EventOriginalUid }) => EventOriginalUid),
    };
    for (const read of Object.values(idsIn)) await eventually(read).toEqual(expect.arrayContaining(ids));
    for (const input of ["tcp", "tls"]) {
      const messages = () =>
        rsyslog.records().filter((each) => each.input === input && !each.message.includes("sink.create"));
      await eventually(() =>
        messages().map(({ message }) => /^CEF:0\|.* externalId=(\S+)/.exec(message)?.[1]),
      ).toStrictEqual(ids);
    }
    const { sinks: standings } = await server.admin.ok("GET", SINKS);
    expect(standings.map(({ delivery }) => [delivery.status, delivery.dead_letters])).toStrictEqual(
      Array(5).fill(["ok", 0]),
    );
  });
});
