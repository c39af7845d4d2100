import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  describeWithServers,
  newAuthority,
  startRegistry,
  startSecuredKafka,
  startSecuredRedis,
} from "@headgate/infra/testing";
import { Redis } from "ioredis";
import {
  AclOperationTypes,
  AclPermissionTypes,
  AclResourceTypes,
  Kafka,
  logLevel,
  ResourcePatternTypes,
} from "kafkajs";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { headgate } from "../support/process.ts";
import { freshEnvironment, startServer } from "../support/server.ts";
import { policy } from "../support/story.ts";
import { startTraffic, wrongOnes } from "../support/traffic.ts";

const PASSWORD = "hunter2 %41@:/#$";
const SESSION_LIFETIME_MS = 8000;
const PREFIX = "headgate.";

/** The least that works, as docs/operations.md gives it. */
const KAFKA_ACLS = ["TOPIC READ", "TOPIC WRITE", "TOPIC DESCRIBE_CONFIGS", "TOPIC CREATE", "GROUP READ"];
const manual = readFileSync(new URL("../../docs/operations.md", import.meta.url), "utf8");
const REDIS_ACL = /^ACL SETUSER headgate on >PASSWORD (.*)$/m.exec(manual)[1].split(" ");

const userWithout = (acl: string) => `no_${acl.replace(" ", "_")}`;

describeWithServers("secured servers", () => {
  const dataDir = mkdtempSync(join(tmpdir(), "headgate-secured-"));
  let authority: Awaited<ReturnType<typeof newAuthority>>;
  let stranger: typeof authority;
  let serverCertificate: Awaited<ReturnType<typeof authority.issue>>;
  let client: typeof serverCertificate;
  let kafka: Awaited<ReturnType<typeof startSecuredKafka>>;
  let redis: Awaited<ReturnType<typeof startSecuredRedis>>;
  let operator: Redis;
  const at = (listener: string) => `127.0.0.1:${kafka.ports[listener]}`;

  beforeAll(async () => {
    [authority, stranger] = [await newAuthority(dataDir, "ours"), await newAuthority(dataDir, "theirs")];
    [serverCertificate, client] = [await authority.issue("server"), await authority.issue("headgate")];
    const options = { dataDir, say() {}, ca: authority.cert, server: serverCertificate };
    const grants = [
      ["headgate", KAFKA_ACLS],
      ["nobody", []],
      ...KAFKA_ACLS.map((lacking) => [userWithout(lacking), KAFKA_ACLS.filter((acl) => acl !== lacking)]),
    ];
    const users = grants.map(([user]) => user);
    redis = await startSecuredRedis(options);
    const logins = { users, scramUser: "headgate", password: PASSWORD, sessionLifetimeMs: SESSION_LIFETIME_MS };
    kafka = await startSecuredKafka(options, logins);

    const admin = new Kafka({
      brokers: [at("PLAINTEXT")],
      logLevel: logLevel.NOTHING,
      connectionTimeout: 10_000,
    }).admin();
    const acl = grants.flatMap(([user, acls]) =>
      acls.map((words) => ({
        resourceType: AclResourceTypes[words.split(" ")[0]],
        operation: AclOperationTypes[words.split(" ")[1]],
        resourceName: PREFIX,
        resourcePatternType: ResourcePatternTypes.PREFIXED,
        principal: `User:${user}`,
        host: "*",
        permissionType: AclPermissionTypes.ALLOW,
      })),
    );
    await admin.connect();
    await admin.createAcls({ acl }).finally(() => admin.disconnect());

    operator = new Redis({ port: redis.ports.plain, host: "127.0.0.1", username: "operator", password: "operator" });
    const setUser = (name, rules) => operator.acl("SETUSER", name, "on", `>${PASSWORD}`, ...rules);
    await setUser("headgate", REDIS_ACL);
    for (const rule of REDIS_ACL) await setUser(`no${rule}`, REDIS_ACL.toSpliced(REDIS_ACL.indexOf(rule), 1));
    // As Notepad saves it.
    writeFileSync(join(dataDir, "password"), `\uFEFF${PASSWORD}\r\n`);
    await headgate(["keyring", "create"], { HEADGATE_DATA_DIR: dataDir }).exited;
  });

  afterAll(async () => {
    operator?.disconnect();
    await Promise.all([kafka?.stop(), redis?.stop()]);
    rmSync(dataDir, { recursive: true });
  });

  const secured = () => ({
    HEADGATE_TOPIC_PREFIX: PREFIX,
    HEADGATE_KEYRING_FILE: join(dataDir, "keyring.json"),
    HEADGATE_LOG_LEVEL: "debug",
    HEADGATE_KAFKA_BROKERS: at("SASL_SSL"),
    HEADGATE_KAFKA_CA_FILE: authority.cert,
    HEADGATE_KAFKA_SASL_MECHANISM: "SCRAM-SHA-512",
    HEADGATE_KAFKA_USERNAME: "headgate",
    HEADGATE_KAFKA_PASSWORD_FILE: join(dataDir, "password"),
    HEADGATE_REDIS_URL: `rediss://127.0.0.1:${redis.ports.tls}`,
    HEADGATE_REDIS_CA_FILE: authority.cert,
    HEADGATE_REDIS_CERT_FILE: client.cert,
    HEADGATE_REDIS_KEY_FILE: client.key,
    HEADGATE_REDIS_USERNAME: "headgate",
    HEADGATE_REDIS_PASSWORD_FILE: join(dataDir, "password"),
  });
  const noSasl = { HEADGATE_KAFKA_SASL_MECHANISM: "", HEADGATE_KAFKA_USERNAME: "", HEADGATE_KAFKA_PASSWORD_FILE: "" };
  const plainAs = (user: string) => ({ HEADGATE_KAFKA_SASL_MECHANISM: "plain", HEADGATE_KAFKA_USERNAME: user });
  const noRedisTls = { HEADGATE_REDIS_CA_FILE: "", HEADGATE_REDIS_CERT_FILE: "", HEADGATE_REDIS_KEY_FILE: "" };

  /** Serves agents until `meanwhile` ends, and gives what the server logged. */
  async function serving(changes: object, meanwhile = async (_server, _tenant) => {}) {
    const server = await startServer("kafka", { ...secured(), HEADGATE_CHECKPOINT_INTERVAL_MS: "500", ...changes });
    onTestFinished(() => server.remove());
    const tenant = await server.admin.newTenant(policy);
    const traffic = startTraffic([tenant.runtime], 2);
    await traffic.answered(30);
    await meanwhile(server, tenant);
    expect(wrongOnes(await traffic.stop())).toStrictEqual([]);
    const { code, stdout, stderr } = await server.process.stop();
    expect(code).toBe(0);
    expect(stdout + stderr).not.toContain("hunter2");
    return stderr.match(/^\{.*/gm).map((line) => JSON.parse(line));
  }

  /** The one line with which a server refuses to start. */
  async function refusal(changes: object) {
    const env = { ...freshEnvironment("kafka"), ...secured(), HEADGATE_LOG_LEVEL: "", ...changes };
    const server = headgate(["serve", "decider"], env);
    onTestFinished(() => server.stop().then(() => rmSync(env.HEADGATE_DATA_DIR, { recursive: true })));
    const { code, stdout, stderr: printed } = await server.exited;
    // ioredis prints this by itself where INFO is denied.
    const stderr = printed.replace(/^Skipping the ready check.*\n/, "");
    expect({ code, stdout, lines: stderr.trim().split("\n").length }, stderr).toEqual({
      code: 1,
      stdout: "",
      lines: 1,
    });
    expect(stderr).not.toContain("hunter2");
    return stderr;
  }

  test("every service works under the least ACLs, and logins are renewed with no connection lost", async () => {
    const lines = await serving({}, async (server, { admin }) => {
      await sleep(2 * SESSION_LIFETIME_MS);
      const { services } = await admin.ok("GET", "/v1/tenant/me/status");
      expect(Object.values(services).map(({ answering }) => answering)).toStrictEqual([true, true, true]);
      expect((await admin.output("session", "SSN 536-90-4399")).tags).toStrictEqual(["PII", "SSN"]);
      expect((await server.admin.send("GET", "/readyz")).status).toBe(200);
    });
    expect(lines.filter(({ level }) => level >= 40)).toStrictEqual([]);
  });

  test.each([
    ["SCRAM-SHA-256", () => ({ HEADGATE_KAFKA_SASL_MECHANISM: "scram-sha-256" })],
    ["PLAIN", () => plainAs("headgate")],
    ["no Create, once the topics exist", () => plainAs(userWithout("TOPIC CREATE"))],
    [
      "a client certificate, and Redis's login in its URL",
      () => ({
        ...noSasl,
        HEADGATE_KAFKA_BROKERS: at("SSL"),
        HEADGATE_KAFKA_CERT_FILE: client.cert,
        HEADGATE_KAFKA_KEY_FILE: client.key,
        HEADGATE_REDIS_URL: `rediss://headgate:${encodeURIComponent(PASSWORD)}@127.0.0.1:${redis.ports.tls}`,
        HEADGATE_REDIS_USERNAME: "",
        HEADGATE_REDIS_PASSWORD_FILE: "",
      }),
    ],
  ])("it serves with %s", (_name, changes) => serving(changes()));

  test("a Redis login that is refused for a while is logged without its password, and calls then go on", async () => {
    onTestFinished(() => operator.acl("SETUSER", "headgate", "on"));
    const lines = await serving({}, async ({ process }) => {
      await operator.acl("SETUSER", "headgate", "off");
      await operator.client("KILL", "USER", "headgate");
      await vi.waitUntil(() => process.output.stderr.includes("WRONGPASS"), 30_000);
      await operator.acl("SETUSER", "headgate", "on");
    });
    expect(lines.find(({ msg }) => msg === "cannot reach Redis").reason).toContain("WRONGPASS");
  });

  test("a registry with its own CA and a password serves every thread, and refuses in one line", async () => {
    const apicurio = await startRegistry();
    onTestFinished(apicurio.stop);
    const { origin, pathname } = new URL(apicurio.url);
    const tls = { cert: readFileSync(serverCertificate.cert), key: readFileSync(serverCertificate.key) };
    const proxy = createServer(tls, (asked, answer) => {
      const { method, headers, url } = asked;
      if (headers.authorization !== `Basic ${btoa(`ann:${PASSWORD}`)}`) return answer.writeHead(401).end("{}");
      const pass = (got) => got.pipe(answer.writeHead(got.statusCode, got.headers));
      asked.pipe(request(origin + url, { method, headers }, pass));
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void proxy.close());
    const registry = {
      HEADGATE_TOPIC_PREFIX: `${PREFIX}registered.`,
      HEADGATE_SCHEMA_REGISTRY_URL: `https://127.0.0.1:${proxy.address().port}${pathname}`,
      HEADGATE_SCHEMA_REGISTRY_USERNAME: "ann",
      HEADGATE_SCHEMA_REGISTRY_PASSWORD: PASSWORD,
      NODE_EXTRA_CA_CERTS: authority.cert,
    };
    await serving(registry, async (server, { admin }) => {
      const env = { HEADGATE_URL: server.admin.url, HEADGATE_KEY: admin.key };
      for (const command of ["export", "audit"])
        await vi.waitFor(
          async () => expect((await headgate([command], env).exited).stdout).toContain("drive_"),
          30_000,
        );
    });
    expect(await refusal({ ...registry, HEADGATE_SCHEMA_REGISTRY_PASSWORD: "hunter2" })).toMatch(/Registry at .*401/);
    expect(await refusal({ ...registry, NODE_EXTRA_CA_CERTS: "" })).toMatch(/Registry at .*certificate/);
  }, 300_000);

  const wrongPassword = { HEADGATE_KAFKA_PASSWORD_FILE: "", HEADGATE_KAFKA_PASSWORD: "hunter22" };
  test.each([
    ["a wrong SCRAM password", () => wrongPassword, /SCRAM SHA512 authentication failed: .*invalid credentials/],
    ["a wrong PLAIN password", () => ({ ...plainAs("headgate"), ...wrongPassword }), /Invalid username or password/],
    ["another CA", () => ({ HEADGATE_KAFKA_CA_FILE: stranger.cert }), /its certificate is not trusted/],
    [
      "the system's CAs",
      () => ({ HEADGATE_KAFKA_CA_FILE: "", HEADGATE_KAFKA_TLS: "on" }),
      /certificate is not trusted/,
    ],
    [
      "another host name",
      () => ({ HEADGATE_KAFKA_BROKERS: `localhost:${kafka.ports.SASL_SSL}` }),
      /its certificate is not trusted: Hostname\/IP does not match/,
    ],
    ["no TLS to a TLS port", () => ({ HEADGATE_KAFKA_CA_FILE: "" }), /this port speaks TLS, and TLS is not turned on/],
    ["TLS to a plain port", () => ({ HEADGATE_KAFKA_BROKERS: at("SASL_PLAINTEXT") }), /as a port without TLS does/],
    ["no SASL", () => noSasl, /wants SASL/],
    ["no client certificate", () => ({ ...noSasl, HEADGATE_KAFKA_BROKERS: at("SSL") }), /wants .*a client certificate/],
    [
      "SASL to a port with none",
      () => ({ HEADGATE_KAFKA_BROKERS: at("PLAINTEXT"), HEADGATE_KAFKA_CA_FILE: "" }),
      /this port takes no SASL/,
    ],
    [
      "another mechanism",
      () => ({ HEADGATE_KAFKA_BROKERS: at("SASL_PLAINTEXT"), HEADGATE_KAFKA_CA_FILE: "" }),
      /this port takes SASL PLAIN, and not SCRAM-SHA-512/,
    ],
    ["no ACL", () => plainAs("nobody"), /ACLs do not allow Read, Write, DescribeConfigs on the topic headgate\./],
    ["no Read", () => plainAs(userWithout("TOPIC READ")), /ACLs do not allow Read on the topic headgate\./],
    ["no Write", () => plainAs(userWithout("TOPIC WRITE")), /ACLs do not allow Write on the topic headgate\./],
    ["no DescribeConfigs", () => plainAs(userWithout("TOPIC DESCRIBE_CONFIGS")), /not allow DescribeConfigs on/],
    [
      "no Create",
      () => ({ ...plainAs(userWithout("TOPIC CREATE")), HEADGATE_TOPIC_PREFIX: `${PREFIX}new.` }),
      /cannot create the topic headgate\.new\..*ACLs do not allow Create/,
    ],
    ["no group", () => plainAs(userWithout("GROUP READ")), /cannot join the group deciders: Not authorized/],
  ])("Kafka: %s is refused in one line", async (_name, changes, reason) => {
    expect(await refusal(changes())).toMatch(reason);
  });

  test.each([
    [
      "a wrong password",
      () => ({ HEADGATE_REDIS_PASSWORD_FILE: "", HEADGATE_REDIS_PASSWORD: "hunter22" }),
      /WRONGPASS/,
    ],
    ["no login", () => ({ HEADGATE_REDIS_PASSWORD_FILE: "", HEADGATE_REDIS_USERNAME: "" }), /NOAUTH/],
    ["another CA", () => ({ HEADGATE_REDIS_CA_FILE: stranger.cert }), /its certificate is not trusted/],
    ["another host name", () => ({ HEADGATE_REDIS_URL: `rediss://localhost:${redis.ports.tls}` }), /does not match/],
    [
      "no client certificate",
      () => ({ HEADGATE_REDIS_CERT_FILE: "", HEADGATE_REDIS_KEY_FILE: "" }),
      /client certificate/,
    ],
    [
      "no TLS to a TLS port",
      () => ({ ...noRedisTls, HEADGATE_REDIS_URL: `redis://127.0.0.1:${redis.ports.tls}` }),
      /needs rediss:\/\//,
    ],
    [
      "TLS to a plain port",
      () => ({ HEADGATE_REDIS_URL: `rediss://127.0.0.1:${redis.ports.plain}` }),
      /needs redis:\/\//,
    ],
    ...REDIS_ACL.map((rule) => [
      `an ACL without ${rule}`,
      () => ({ HEADGATE_REDIS_USERNAME: `no${rule}` }),
      rule.startsWith("+") ? new RegExp(`(allow \\+|run the ')${rule.slice(1)}\\b`) : /on headgate:headgate\.state:0/,
    ]),
  ])("Redis: %s is refused in one line", async (_name, changes, reason) => {
    const line = await refusal(changes());
    expect(line).toContain("cannot use Redis at ");
    expect(line).toMatch(reason);
  });
});
