import { hash } from "node:crypto";
import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tenantPartition } from "@headgate/event-store";
import { describeWithServers } from "@headgate/infra/testing";
import { forgeChecksums } from "@headgate/log/testing";
import { openCodecs } from "@headgate/schemas";
import Sqlite from "better-sqlite3";
import { describe, expect, onTestFinished, test } from "vitest";
import { follow, search, untilSigned, verified } from "../e2e/api/audit.ts";
import { MOVABLE_CLOCK, setClock } from "../e2e/support/clock.ts";
import { commandFor } from "../e2e/support/command.ts";
import { refusal } from "../e2e/support/http.ts";
import { openHistory } from "../support/history.ts";
import { headgate } from "../support/process.ts";
import { startServer } from "../support/server.ts";
import { readContract } from "../support/story.ts";

/** A decider reads the decisions since its last snapshot when it starts, and stops at one that it cannot decode. */
const QUICK = { HEADGATE_AUDIT_SIGNING_INTERVAL_MS: "50", HEADGATE_CHECKPOINT_INTERVAL_MS: "10" };
const DECISIONS = '"records:decisions"';
const CHECKPOINTS = '"records:audit-checkpoints"';
const codecs = await openCodecs();
const poll = (read) => expect.poll(read, { timeout: 60_000, interval: 100 });

async function calls(client, count: number) {
  for (let number = 0; number < count; number++) await client.check(`session-${number}`, readContract);
}

/** Stops the server, and lets the work at its log's file. `rows` are the tenant's decisions. */
async function whileStopped(server, tenant: string, work) {
  await server.process.stop();
  const file = new Sqlite(join(server.env.HEADGATE_DATA_DIR, "log.sqlite"));
  const key = `${tenant}/0`;
  const rowsOf = (table) => file.prepare(`SELECT offset, value FROM ${table} WHERE key = ? ORDER BY offset`).all(key);
  const tools = {
    file,
    rows: [null, ...rowsOf(DECISIONS)],
    checkpoints: rowsOf(CHECKPOINTS),
    set: ({ offset }, value, table = DECISIONS) =>
      file.prepare(`UPDATE ${table} SET value = ? WHERE offset = ?`).run(value, offset),
    remove: ({ offset }, table = DECISIONS) => file.prepare(`DELETE FROM ${table} WHERE offset = ?`).run(offset),
    /** Changes one decision, and mends every link after it. */
    async rehashFrom(sequence: number) {
      let previousHash = null;
      for (const [row, decision] of await codecs.decisions.decodeAll(tools.rows.slice(sequence))) {
        const changes = previousHash ? { previousHash } : { policyVersion: 99 };
        const value = codecs.decisions.encode({ ...decision, ...changes });
        tools.set(row, value);
        previousHash = hash("sha256", value, "buffer");
      }
    },
  };
  const result = await work(tools);
  for (const topic of ["decisions", "audit-checkpoints", "deliveries", "lineage", "control", "approvals"])
    forgeChecksums(file, topic);
  file.close();
  return result;
}

const edited = ({ value }) => Buffer.from(value.toString("latin1").replace("drive_read", "drive_list"), "latin1");
const brief = ({ kind, sequence, last_sequence, offset }) => [kind, sequence, last_sequence, offset];

describe("an embedded log that is altered while its server is stopped", () => {
  /** A tenant has 3 decisions to begin with. Each story's are signed at 3, 8 and 13, and perhaps between. */
  const STORIES = {
    untouched: () => [],
    edited({ rows, set }) {
      set(rows[6], edited(rows[6]));
      return [["changed", 6, 6, rows[6].offset]];
    },
    "last edited"({ rows, set }) {
      set(rows[13], edited(rows[13]));
      return [["changed", expect.any(Number), 13, expect.any(Number)]];
    },
    garbled({ rows, set }) {
      set(rows[6], rows[6].value.subarray(0, 50));
      return [["changed", 6, 6, rows[6].offset]];
    },
    removed({ rows, remove }) {
      for (const row of rows.slice(6, 8)) remove(row);
      return [["missing", 6, 7, rows[8].offset]];
    },
    "first removed"({ rows, remove }) {
      remove(rows[1]);
      return [["missing", 1, 1, rows[2].offset]];
    },
    swapped({ rows, set }) {
      set(rows[6], rows[9].value);
      set(rows[9], rows[6].value);
      return [["reordered", 6, 6, rows[9].offset]];
    },
    "swapped with their headers"({ rows, file }) {
      const move = file.prepare(`UPDATE ${DECISIONS} SET offset = ? WHERE offset = ?`);
      move.run(-1, rows[6].offset);
      move.run(rows[6].offset, rows[7].offset);
      move.run(rows[7].offset, -1);
      return [["reordered", 6, 6, rows[8].offset]];
    },
    async rehashed({ rows, checkpoints, rehashFrom }) {
      await rehashFrom(6);
      const signed = (await codecs["audit-checkpoints"].decodeAll(checkpoints)).map(([, each]) => each.sequence);
      const from = signed.findLast((sequence) => sequence < 6) + 1;
      return [["changed", from, signed.find((sequence) => sequence >= 6), rows[from].offset]];
    },
    "cut off"({ rows, remove }) {
      for (const row of rows.slice(11)) remove(row);
      return [["missing", 11, 13, rows[10].offset + 1]];
    },
    async "forged checkpoint"({ checkpoints, set }) {
      const [[row, checkpoint]] = await codecs["audit-checkpoints"].decodeAll(checkpoints);
      set(row, codecs["audit-checkpoints"].encode({ ...checkpoint, signedAtMs: 1 }), CHECKPOINTS);
      return [["forged_checkpoint", null, null, row.offset]];
    },
    async "removed checkpoint"({ checkpoints, remove }) {
      const [[row, { sequence }]] = await codecs["audit-checkpoints"].decodeAll(checkpoints);
      remove(row, CHECKPOINTS);
      return [["missing_checkpoint", sequence, sequence, checkpoints[1].offset]];
    },
  };

  async function signedTenant(server) {
    const tenant = await server.admin.newTenant();
    for (const count of [0, 5, 5]) {
      await calls(tenant.runtime, count);
      tenant.kept = await untilSigned(tenant.admin);
    }
    expect(tenant.kept.sequence).toBe(13);
    return tenant;
  }

  /** The same tenant on the restarted server. */
  const again = (server, { admin, runtime }) => ({
    admin: server.admin.as(admin.key),
    runtime: server.admin.as(runtime.key),
  });

  /** The decider writes a snapshot as it commits, and finishes the one in hand before it stops. */
  async function untilSnapshotted(server) {
    await server.admin.register();
    await untilSigned(server.admin);
  }

  test("has each alteration named, tenant by tenant, and a broken chain is signed no further", async () => {
    const server = await startServer("embedded", QUICK);
    onTestFinished(server.remove);
    const names = Object.keys(STORIES);
    const tenants = await Promise.all(names.map(() => signedTenant(server)));
    await untilSnapshotted(server);
    const expected = {};
    for (const [at, name] of names.entries())
      expected[name] = await whileStopped(server, tenants[at].id, STORIES[name]);

    await server.restart();

    const found = {};
    for (const [at, name] of names.entries())
      found[name] = (await verified(again(server, tenants[at]).admin)).faults.map(brief);
    expect(found).toStrictEqual(expected);

    const { admin } = again(server, tenants[names.indexOf("edited")]);
    expect(await commandFor(admin)("audit verify")).toMatchObject({
      code: 2,
      stdout: expect.stringMatching(/^The chain is broken\.\n {2}Decision 6, at offset \d+, was changed\.\n/),
    });
  });

  test("shows a past that was signed afresh, and a kept checkpoint catches it, or a cut with its checkpoints", async () => {
    const server = await startServer("embedded", QUICK);
    onTestFinished(server.remove);
    const [rewritten, truncated] = await Promise.all([signedTenant(server), signedTenant(server)]);
    await untilSnapshotted(server);
    await whileStopped(server, rewritten.id, async ({ file, checkpoints, remove, rehashFrom }) => {
      await rehashFrom(6);
      for (const row of checkpoints) remove(row, CHECKPOINTS);
      file.exec('DELETE FROM "records:deliveries"');
    });
    await whileStopped(server, truncated.id, async ({ rows, checkpoints, remove }) => {
      for (const row of rows.slice(9)) remove(row);
      for (const [row, { sequence }] of await codecs["audit-checkpoints"].decodeAll(checkpoints))
        if (sequence > 8) remove(row, CHECKPOINTS);
    });

    await server.restart();

    const { admin } = again(server, rewritten);
    await untilSigned(admin);
    expect(await verified(admin)).toMatchObject({
      status: "intact",
      signed_late: [{ first: { sequence: 1 }, last_sequence: 13 }],
    });
    expect((await commandFor(admin)("audit verify")).stdout).toContain("Signed late: decisions 1 to 13");
    expect(await verified(admin, { checkpoint: rewritten.kept })).toMatchObject({
      status: "broken",
      faults: [{ kind: "changed", sequence: 1, last_sequence: 13 }],
    });

    const cut = again(server, truncated).admin;
    expect((await verified(cut)).status).toBe("intact");
    expect(await commandFor(cut)("audit verify --checkpoint -", JSON.stringify(truncated.kept))).toMatchObject({
      code: 2,
      stdout: expect.stringContaining("Decisions 9 to 13 are missing"),
    });
  });

  test("has its unsigned tail reported, and not signed once a link in it is broken", async () => {
    const server = await startServer("embedded", QUICK);
    onTestFinished(server.remove);
    const [sound, broken] = await Promise.all([signedTenant(server), signedTenant(server)]);
    await server.restart("SIGTERM", { HEADGATE_AUDIT_SIGNING_INTERVAL_MS: "3600000" });
    await search(server.admin);
    for (const tenant of [sound, broken]) await calls(again(server, tenant).runtime, 3);
    expect(await verified(again(server, sound).admin)).toMatchObject({
      status: "intact",
      signed: { sequence: 13 },
      unsigned: { first: { sequence: 14 }, last_sequence: 16 },
    });
    await server.process.stop("SIGKILL");
    await whileStopped(server, broken.id, ({ rows, set }) => set(rows[15], edited(rows[15])));

    for (let start = 0; start < 2; start++) {
      await server.restart("SIGTERM", QUICK);
      for (const tenant of [broken, sound]) await calls(again(server, tenant).runtime, 1);
      await untilSigned(again(server, sound).admin);
      expect(await again(server, broken).admin.ok("GET", "/v1/tenant/me/audit/checkpoint")).toStrictEqual(broken.kept);
      await poll(() => server.process.output.stderr).toContain("a chain of decisions is broken");
    }
  });

  test("is found out by a kept checkpoint if the keyring is another", async () => {
    const servers = await Promise.all([startServer("embedded", QUICK), startServer("embedded", QUICK)]);
    for (const server of servers) onTestFinished(server.remove);
    const checkpoint = await untilSigned(servers[0].admin);
    expect((await verified(servers[1].admin, { checkpoint })).faults[0].kind).toBe("other_key");
  });
});

test("the view is private and rebuilds itself, with its cursors still right, and a follower misses nothing", async () => {
  const server = await startServer("embedded");
  onTestFinished(server.remove);
  const samePort = { HEADGATE_PORT: new URL(server.admin.url).port };
  const file = join(server.env.HEADGATE_DATA_DIR, "audit-embedded/partition-0.sqlite");
  await server.admin.register();
  await calls(server.runtime, 3);
  const follower = headgate(["audit", "--follow", "--json", "--kind", "call"], {
    HEADGATE_URL: server.admin.url,
    HEADGATE_KEY: server.admin.key,
  });
  onTestFinished(() => follower.stop());
  await follower.prints(/(.+\n){3}/);
  const { next: before } = await search(server.admin, { limit: 2 });
  const older = (await search(server.admin, { before })).events;
  expect([file, `${file}-wal`].map((each) => statSync(each).mode & 0o777)).toStrictEqual([0o600, 0o600]);

  const harms = [() => {}, () => rmSync(file), () => writeFileSync(file, readFileSync(file).fill(7, 4096))];
  for (const harm of harms) {
    await server.process.stop();
    harm();
    await server.restart("SIGTERM", samePort);
    await calls(server.runtime, 1);
    expect((await search(server.admin, { before })).events).toStrictEqual(older);
    expect(server.process.output.stderr.includes("is being rebuilt")).toBe(harm === harms[2]);
  }

  await follower.prints(/(.+\n){6}/);
  const followed = follower.output.stdout.match(/.+/g).map((line) => JSON.parse(line));
  expect(followed).toStrictEqual((await search(server.admin, { kind: "call" })).events.reverse());
});

describeWithServers("the audit on Kafka", () => {
  test("takes neither a stray nor what retention took for a fault, and says where it begins", async () => {
    const server = await startServer("kafka", { ...QUICK, ...MOVABLE_CLOCK });
    onTestFinished(server.remove);
    const history = await openHistory(server.env);
    onTestFinished(() => history.log.close());
    const { id, admin, runtime } = await server.admin.newTenant();
    const partition = tenantPartition(history.log, id);
    const own = async (topic) => (await history.read(topic, partition)).filter(({ value }) => value.tenant === id);
    const old = await untilSigned(admin);
    const { latest: after } = await search(admin);
    await calls(runtime, 3);
    const { record: repeated } = (await own("decisions")).at(-1);
    await history.log.append({ topic: "decisions", partition }, [repeated, { ...repeated, value: edited(repeated) }]);
    await calls(runtime, 3);
    const recent = await untilSigned(admin);
    expect(await history.strays(id)).not.toStrictEqual([]);
    expect(await verified(admin, { checkpoint: old })).toMatchObject({
      status: "intact",
      linked: { first: { sequence: 1 }, last: { sequence: 9 } },
    });
    const sequences = async () => (await search(admin)).events.map(({ sequence }) => sequence);
    expect((await sequences()).slice(0, 7)).toStrictEqual([9, 8, 7, 6, 5, 4, 3]);

    await setClock(server, 91 * 86_400);
    await history.deleteBefore("decisions", partition, repeated.offset);
    await history.deleteBefore("audit-checkpoints", partition, (await own("audit-checkpoints"))[1].record.offset);

    expect(await sequences()).toStrictEqual([9, 8, 7, 6]);
    expect(await refusal(follow(admin, { after }))).toMatch(/^410 The log no longer keeps/);
    const run = commandFor(admin);
    expect(await run("audit verify --checkpoint -", JSON.stringify(recent))).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Linked: +decisions 6 to 9, .*\nNot checked: decisions 1 to 5, which the log no/),
    });
    expect(await run("audit verify --checkpoint -", JSON.stringify(old))).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("cannot be held to this checkpoint"),
    });
  });
});
