/** Small helpers for writing and reading records in tests. */

import pino from "pino";

export const silent = pino({ level: "silent" });
export const never = new AbortController().signal;

export const events = { topic: "tool-events", partition: 0 };
export const decisions = { topic: "decisions", partition: 0 };
export const lineage = { topic: "lineage", partition: 0 };

export const record = (text, key = "key") => ({ key, value: text === null ? null : Buffer.from(text) });
export const texts = (records) => records.map(({ value }) => value?.toString() ?? null);
export const range = (count) => Array.from({ length: count }, (_, index) => index);

/** A logger, and the messages it has been given at warn and above. */
export function capturingLogger() {
  const messages = [];
  const logger = pino({ level: "warn" }, { write: (line) => messages.push(JSON.parse(line).msg) });
  return { logger, messages };
}

export async function collect(batches) {
  const all = [];
  for await (const batch of batches) all.push(batch);
  return all;
}

/** The records from `from` (or the start) to the present end. */
export async function readAll(log, at, from?) {
  const { start, end } = await log.bounds(at);
  const batches = await collect(log.read(at, { from: from ?? start, until: end, signal: never }));
  return batches.flatMap((batch) => batch.records);
}

/** Follows a partition in the background. */
export function follow(log, at, from = 0) {
  const stopping = new AbortController();
  const records = [];
  const done = (async () => {
    for await (const batch of log.read(at, { from, signal: stopping.signal })) records.push(...batch.records);
  })();
  return {
    records,
    async stop() {
      stopping.abort();
      await done;
    },
  };
}

export const aborted = (signal) =>
  new Promise((resolve) => (signal.aborted ? resolve(undefined) : signal.addEventListener("abort", resolve)));

/** Joins a group with work that does nothing but wait for its claim to end. */
export async function joinIdle(log, group = "group", topic = "tool-events") {
  const claims = [];
  const membership = await log.join(group, topic, async (claim) => {
    claims.push(claim);
    await aborted(claim.signal);
  });
  const live = () => claims.filter((claim) => !claim.signal.aborted);
  return {
    claims,
    leave: () => membership.leave(),
    claim: (partition) => live().find((claim) => claim.partition === partition),
    owned: () =>
      live()
        .map((claim) => claim.partition)
        .sort((a, b) => a - b),
  };
}
