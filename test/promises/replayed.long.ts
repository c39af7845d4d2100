import { join } from "node:path";
import { decide, ENGINE_VERSION } from "@headgate/engine";
import { foldDecision, nextLink, readDecisions, tenantPartition } from "@headgate/event-store";
import { openSqliteLog } from "@headgate/log";
import { silent } from "@headgate/log/testing";
import { openCodecs } from "@headgate/schemas";
import { describe, test } from "vitest";
import { commandFor } from "../e2e/support/command.ts";
import { runFleet, TRACING_RULES } from "../support/fleet.ts";
import { openHistory } from "../support/history.ts";
import { inBrief, replay } from "../support/replays.ts";
import { describeModes, type Mode, startServer } from "../support/server.ts";

const CALLS = 100_000;
const SEED = 20_261_226;

/** Decides every event of a tenant again, with the engine alone. Gives how many, and those that differ in any byte. */
async function decideAgain(mode: Mode, env, tenant: string) {
  const file = join(env.HEADGATE_DATA_DIR, "log.sqlite");
  const topics =
    mode === "kafka"
      ? await openHistory(env)
      : { log: openSqliteLog({ file, logger: silent }), codecs: await openCodecs() };
  const { log, codecs } = topics;
  const partition = tenantPartition(log, tenant);
  const all = async (topic) => ({
    from: 0,
    until: (await log.bounds({ topic, partition })).end,
    signal: new AbortController().signal,
  });

  const [recorded, times] = [[], new Map()];
  for await (const { committed } of readDecisions(topics, partition, await all("decisions"))) {
    for (const { decision, bytes } of committed) {
      if (decision.tenant !== tenant) continue;
      recorded.push(bytes);
      times.set(decision.inputOffset, { atMs: decision.atMs, unconfirmedMs: decision.unconfirmedMs });
    }
  }
  const entities = new Map();
  const state = (key) => entities.get(key);
  const differing = [];
  let count = 0;
  for await (const { records } of log.read({ topic: "tool-events", partition }, await all("tool-events"))) {
    for (const [{ offset: inputOffset, appendedAtMs }, event] of await codecs["tool-events"].decodeAll(records)) {
      // The decider checks the broker's time against its own clock, and records the result. A repeat has no decision.
      const time = times.get(inputOffset) ?? { atMs: appendedAtMs, unconfirmedMs: 0 };
      if (event.metadata.tenant !== tenant) continue;
      const link = nextLink(state, tenant);
      const ruling = decide({ event, sequence: link.sequence, inputOffset, ...time }, state);
      if (!ruling) continue;
      const decision = {
        ...event.metadata,
        ...link,
        ...ruling,
        cause: event.metadata.id,
        inputOffset,
        ...time,
        engineVersion: ENGINE_VERSION,
      };
      const bytes = codecs.decisions.encode(decision);
      if (!recorded[count++]?.equals(bytes)) differing.push(link.sequence);
      foldDecision({ decision, bytes }, state, (key, entity) => entities.set(key, entity));
    }
  }
  await log.close();
  return { unmatched: recorded.length - count, differing: differing.slice(0, 10), count };
}

describe("promise 7: replay is exact", () => {
  describeModes("a fleet's history", (mode) => {
    test(`${CALLS} generated calls replay with no difference (seed ${SEED})`, async ({ expect, onTestFinished }) => {
      const server = await startServer(mode);
      onTestFinished(server.remove);
      const tenant = await server.admin.newTenant();
      const { seen, witnessed } = await runFleet(tenant, CALLS, SEED);

      expect(witnessed).toStrictEqual(["block", "block", "pass", "pass"]);
      const wanted = [
        "warn",
        "monitor",
        "approve, then pass",
        "deny, then block",
        "forge, then block",
        "cleared",
        "dismissed",
      ];
      expect(wanted.filter((what) => !(seen[what] >= 50))).toStrictEqual([]);
      const answers = {
        allow: seen.pass + seen.monitor,
        warn: seen.warn,
        require_approval: seen.pending_confirmation,
        block: seen.block,
      };
      const calls = Object.values(answers).reduce((sum, count) => sum + count);
      expect(calls).toBeGreaterThan(CALLS);

      const report = await replay(tenant.admin);
      expect(inBrief(report)).toStrictEqual({ calls });
      expect(report.answers).toStrictEqual({ before: answers, after: answers });
      const fired = report.by_rule.filter((row) => row.calls >= 10).map(({ rule }) => rule);
      expect(TRACING_RULES.filter(({ id }) => !fired.includes(id))).toStrictEqual([]);
      expect(seen["item cleared"]).toBeGreaterThan(10);

      const [run, file] = [commandFor(tenant.admin), join(server.env.HEADGATE_DATA_DIR, "history.jsonl")];
      await run(["export", "--out", file]);
      expect(JSON.parse((await run(["replay", "--from", file, "--json"])).stdout)).toStrictEqual(report);

      await server.process.stop();
      const { count, ...differences } = await decideAgain(mode, server.env, tenant.id);
      expect([count > calls, differences]).toStrictEqual([true, { unmatched: 0, differing: [] }]);
    }, 1_500_000);
  });
});
