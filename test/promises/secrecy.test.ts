import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { eventually } from "@headgate/log/testing";
import { TOPICS } from "@headgate/schemas";
import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { approve, hold } from "../e2e/support/approvals.ts";
import { returned, startUpstreamHost, withUpstream } from "../e2e/support/gateway.ts";
import { APPROVALS, CHECK, HISTORY, SIMULATE, SINKS } from "../e2e/support/http.ts";
import { capabilitiesFor } from "../e2e/support/identities.ts";
import { startReceiver, startSentinel, startSlack, startSplunk, startWebhook } from "../siem/stand-ins.ts";
import { AGENT } from "../support/client.ts";
import { openHistory } from "../support/history.ts";
import { replay } from "../support/replays.ts";
import { describeModes, freshEnvironment, startServer } from "../support/server.ts";
import { policy, publish, readContract, textWithSsn } from "../support/story.ts";

const MARKER = `marker${randomUUID().slice(0, 8)}`;
/** A session's id is no secret. Each search must find this one, or it has looked in the wrong place. */
const WITNESS = `witness${randomUUID().slice(0, 8)}`;

const marked = { [MARKER]: [MARKER], body: `Dear ${MARKER}`, url: `https://acme.example/${MARKER}` };
const withMarker = (call) => ({ ...call, tool_params: { ...call.tool_params, ...marked } });
const mail = withMarker({ tool_name: "mail_send", tool_params: { to: `${MARKER}@globex.example` } });
const references = [{ tools: "staff_list", issues: [{ field: "email", kind: "person" }] }];

/** Sends the marker through every endpoint, in calls that pass, are blocked, are held, and are refused. Gives the grant. */
async function work({ admin, runtime, byKey }) {
  await runtime.check(WITNESS, withMarker(readContract));
  expect(await runtime.action(WITNESS, withMarker(publish))).toBe("block");
  const id = await hold(runtime, WITNESS, mail);
  expect((await admin.send("GET", `${APPROVALS}/${id}`)).text).toContain(MARKER);
  const { approval_grant } = await approve(admin, id);
  await runtime.check(WITNESS, { ...mail, tool_params: { to: `${MARKER} @@ "`, ...marked } }, { approval_grant });
  expect(await runtime.action(WITNESS, mail, { approval_grant })).toBe("pass");
  await runtime.output(WITNESS, { [MARKER]: `${textWithSsn} ${MARKER}` }, { tool_params: marked });
  await runtime.output(WITNESS, `${MARKER} `.repeat(60_000));
  await runtime.send("POST", CHECK, `{"agent_key": "${AGENT}", "tool_params": {"${MARKER}": ${MARKER}`);
  await admin.ok("POST", SIMULATE, mail);

  const agent = await capabilitiesFor(admin);
  const capability = await agent.mint(withMarker(readContract), { resource: `doc/${MARKER}` });
  await agent.verify(capability, { expected_resource: `other/${MARKER}` });
  await agent.verify(capability, { tool_params: { [MARKER]: 1 } });

  const overMcp = await byKey();
  await overMcp.use("staff_list", marked);
  await overMcp.use("failing", marked).catch(() => {});
  await overMcp.client.readResource({ uri: `file:///${MARKER}` }).catch(() => {});
  await overMcp.client.close();

  await replay(admin, { policy: { ...policy, rules: [] } });
  expect((await admin.send("GET", HISTORY)).text).toContain(MARKER);
  return approval_grant;
}

/** A sink of every type. Each entry gives its settings, and all that its receiver has heard. */
async function startSinks(file: string) {
  const bulk = await startReceiver(({ body, url }) => {
    if (!url.pathname.endsWith("_bulk")) return { status: 200, body: { acknowledged: true } };
    const items = Array(body.toString().trim().split("\n").length / 2).fill({ create: { status: 201 } });
    return { status: 200, body: { errors: false, items } };
  });
  const http = {
    sentinel: await startSentinel(),
    splunk: await startSplunk(),
    slack: await startSlack({ burst: 100 }),
    webhook: await startWebhook(),
    bulk: { ...bulk, settings: { type: "opensearch", url: bulk.url, format: "asim" } },
  };
  let lines = "";
  const syslog = createServer((socket) => socket.on("data", (bytes) => (lines += bytes))).listen(0, "127.0.0.1");
  await once(syslog, "listening");
  onTestFinished(() => Promise.all([syslog.close(), ...Object.values(http).map(({ stop }) => stop())]));
  const heard = ({ received = [], requests }) => JSON.stringify([received, requests.map(({ body }) => `${body}`)]);
  return [
    ...Object.entries(http).map(([id, each]) => ({ id, settings: each.settings, heard: () => heard(each) })),
    { id: "syslog", settings: { type: "syslog", url: `tcp://127.0.0.1:${syslog.address().port}` }, heard: () => lines },
    {
      id: "file",
      settings: { type: "file", file: "trail" },
      heard: () => readFileSync(file, { flag: "a+" }).toString(),
    },
  ];
}

async function topicsOf(env) {
  const { log } = await openHistory(env);
  const found = {};
  for (const topic of TOPICS) {
    const parts = [];
    for (let partition = 0; partition < log.partitionCount(topic); partition++) {
      const { start: from, end: until } = await log.bounds({ topic, partition });
      for await (const { records } of log.read(
        { topic, partition },
        { from, until, signal: new AbortController().signal },
      ))
        parts.push(...records.map(({ key, headers, value }) => `${key}${JSON.stringify(headers)}${value}`));
    }
    found[`topic ${topic}`] = parts.join();
  }
  await log.close();
  return found;
}

async function redisOf(env) {
  const redis = new Redis(env.HEADGATE_REDIS_URL);
  const keys = await redis.keys(`*${env.HEADGATE_TOPIC_PREFIX}*`);
  const values = await Promise.all(keys.map((key) => redis.callBuffer("HGETALL", key)));
  redis.disconnect();
  return { redis: [keys, values].join() };
}

function filesOf(folder: string) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return Object.fromEntries(
    files.map(({ parentPath, name }) => [`file ${name}`, readFileSync(join(parentPath, name), "latin1")]),
  );
}

describeModes("what is sealed", (mode) => {
  test("no topic, Redis key, log line, data file or sink holds an argument, an output, a grant or a secret in clear", async () => {
    const env = freshEnvironment(mode);
    const trail = join(env.HEADGATE_DATA_DIR, "trail.jsonl");
    const [sinks, host] = [await startSinks(trail), await startUpstreamHost()];
    onTestFinished(host.close);
    const settings = {
      HEADGATE_ALLOWED_HOSTS: "127.0.0.1",
      HEADGATE_SINK_FILES: `trail=${trail}`,
      HEADGATE_SIEM_TOPICS: "asim,ocsf",
    };
    const server = await startServer(mode, {
      ...env,
      ...settings,
      HEADGATE_LOG_LEVEL: "debug",
      HEADGATE_CHECKPOINT_INTERVAL_MS: "50",
    });
    onTestFinished(server.remove);
    const answers = {
      staff_list: () => returned({ email: `${MARKER}@acme.example`, note: MARKER }),
      failing: () => Promise.reject(new Error(`no such ${MARKER}`)),
    };
    const tenant = await withUpstream(await server.admin.newTenant({ ...policy, references }), host.serve(answers));
    for (const { id, settings } of sinks) await tenant.admin.ok("PUT", `${SINKS}/${id}`, { settings, filter: {} });

    const grant = await work(tenant);
    await tenant.runtime.check(`${WITNESS}-last`, readContract);
    for (const { heard } of sinks) await eventually(heard).toContain(`${WITNESS}-last`);
    if (mode === "kafka")
      await eventually(async () => (await topicsOf(env))["topic asim"]).toContain(`${WITNESS}-last`);
    const metrics = (await tenant.admin.send("GET", "/metrics")).text;
    // Killed, so that the files are as they are while it runs.
    const { stdout, stderr } = await server.process.stop("SIGKILL");

    const stored = {
      ...filesOf(env.HEADGATE_DATA_DIR),
      ...(mode === "kafka" && { ...(await topicsOf(env)), ...(await redisOf(env)) }),
    };
    const own = { ...stored, "log lines": stdout + stderr, metrics };
    const sent = Object.fromEntries(sinks.map(({ id, heard }) => [`sink ${id}`, heard()]));
    const holding = (places, text) => Object.keys(places).filter((place) => places[place].includes(text));
    const topics = ["tool-events", "tool-outputs", "decisions", "lineage", "approvals", "ocsf"].map(
      (topic) => `topic ${topic}`,
    );
    expect(holding(stored, WITNESS)).toEqual(
      expect.arrayContaining(mode === "kafka" ? [...topics, "redis"] : [expect.stringContaining("file log.sqlite")]),
    );
    expect(own["log lines"]).toContain('"level":30');

    const secrets = [MARKER, grant, tenant.runtime.key, tenant.admin.key];
    expect(secrets.flatMap((text) => holding({ ...own, ...sent }, text))).toStrictEqual([]);
    const { sentinel, splunk, slack, webhook } = Object.fromEntries(sinks.map(({ id, settings }) => [id, settings]));
    const credentials = [sentinel.client_secret, splunk.token, new URL(slack.url).pathname, webhook.secret];
    expect(credentials.flatMap((text) => holding(own, text))).toStrictEqual([]);
  });
});
