/** What the log must be, whatever the clients heard. */
import { type Entry, grouped, type Log, type Violation } from "./history.ts";

const NO_HASH = "0".repeat(64);

/** `counted` are the decisions that landed in place. */
export function* checkChains(counted: Entry[], { events, leaks }: Log): Iterable<Violation> {
  for (const [tenant, chain] of grouped(counted, (entry) => `${entry.tenant}[${entry.partition}]`)) {
    for (const [index, { sequence, previousHash, offset }] of chain.entries()) {
      const before = chain[index - 1] ?? { sequence: 0, hash: NO_HASH };
      if (sequence === before.sequence + 1 && previousHash === before.hash) continue;
      yield { broken: [3], text: `${tenant}: decision ${sequence} at ${offset} does not follow ${before.sequence}` };
    }
  }

  const decided = grouped(counted, ({ tenant, event }) => `${tenant} ${event}`);
  for (const [event, decisions] of decided) {
    if (decisions.length > 1) yield { broken: [3], text: `event ${event} has ${decisions.length} decisions` };
  }
  const sent = new Set(events.map(({ tenant, id }) => `${tenant} ${id}`));
  // A call that arrives after the degraded answer that stood in for it is dropped.
  const superseded = new Set(counted.map(({ tenant, supersedes }) => `${tenant} ${supersedes}`));
  for (const event of sent) {
    if (!decided.has(event) && !superseded.has(event)) yield { broken: [3], text: `event ${event} has no decision` };
  }
  for (const event of decided.keys()) {
    if (!sent.has(event)) yield { broken: [3], text: `event ${event} is decided, and is not in the log` };
  }

  for (const place of leaks) yield { broken: [8], text: `${place} holds an argument or an output in clear` };
}
