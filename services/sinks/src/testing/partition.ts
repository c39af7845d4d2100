/** A fixture for tests that run a partition's jobs on a chain of decisions. */

import { hash } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Appender, appendAt, openSqliteLog } from "@headgate/log";
import { silent } from "@headgate/log/testing";
import { openCodecs, tenantKey } from "@headgate/schemas";
import { newKeyring, Sealer } from "@headgate/sealing";
import { onTestFinished } from "vitest";
import { Feed } from "../feed/feed.ts";
import { Progress } from "../feed/progress.ts";
import { createMetrics } from "../metrics.ts";

export const DECISIONS = { topic: "decisions", partition: 0 } as const;
export const codecs = await openCodecs();
const keyring = newKeyring();

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "headgate-audit-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function decisionOf(tenant: string, sequence: number, previousHash: Buffer, message = `${sequence}`) {
  const outcome = { kind: "Rejected", reason: "forbidden", message };
  const rest = { cause: null, inputOffset: 0, keyId: null, traceparent: null, engineVersion: 1, policyVersion: 0 };
  return { tenant, sequence, previousHash, atMs: Date.now(), outcome, changes: [], ...rest };
}

/** An embedded log, with a decider's part played by `decide`. */
export function openTestPartition(indexDir = join(scratchFolder(), "index")) {
  const log = openSqliteLog({ file: join(scratchFolder(), "log.sqlite"), logger: silent });
  onTestFinished(() => log.close());
  const heads = new Map();
  const logged = [];
  const note = (fields, message) => logged.push(`${message}: ${fields.reason ?? fields.err ?? ""}`);
  const service = {
    log,
    codecs,
    keyring,
    partition: 0,
    decisionsKeptMs: 90 * 86_400_000,
    appender: new Appender(log),
    sealer: new Sealer(keyring),
    metrics: createMetrics(),
    logger: { warn: note, error: note },
    settings: { indexDir, signingIntervalMs: 5 },
  };
  return {
    ...service,
    logged,
    heads,
    async decide(tenant: string, count = 1, message?: string) {
      const records = Array.from({ length: count }, () => {
        const { sequence, previousHash } = heads.get(tenant) ?? { sequence: 1, previousHash: Buffer.alloc(32) };
        const value = codecs.decisions.encode(decisionOf(tenant, sequence, previousHash, message));
        heads.set(tenant, { sequence: sequence + 1, previousHash: hash("sha256", value, "buffer") });
        return { key: tenantKey(tenant), value };
      });
      await appendAt(log, DECISIONS, (await log.bounds(DECISIONS)).end, records);
    },
    /** From now on the log claims to start there, as it would after retention. */
    retainFrom(start: number) {
      const bounds = log.bounds.bind(log);
      log.bounds = async (of) => ({ ...(await bounds(of)), ...(of.topic === "decisions" && { start }) });
    },
    /** Claims the partition, and runs the jobs that `start` gives until `stop`. */
    async claim(start) {
      const running = new AbortController();
      const { signal } = running;
      const progress = new Progress(service, 0);
      await progress.load(signal);
      const feed = new Feed(service, 0, (await log.bounds(DECISIONS)).end);
      const { jobs, ...rest } = start({ ...service, feed, progress, signal });
      const ended = Promise.allSettled([feed.follow(signal), ...jobs]).then(() => progress.save());
      const stop = () => {
        running.abort();
        return ended;
      };
      onTestFinished(stop);
      return { ...rest, feed, stop };
    },
  };
}

export const ALL = Object.fromEntries(
  "sinceMs untilMs session agent tool rule action eventKind request trace severity"
    .split(" ")
    .map((field) => [field, null]),
);
