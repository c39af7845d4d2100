/** Verifies a tenant's chain of decisions, step by step, and prints the result. */

import { setTimeout as sleep } from "node:timers/promises";
import { printJson, printLines, printNote } from "@headgate/common/terminal";
import { parseYaml } from "@headgate/policy/file";
import { z } from "zod";
import { request } from "../api.ts";
import { readSmallFile } from "../policy-file.ts";
import { timeOf } from "../print.ts";
import { AUDIT } from "./filters.ts";
import { isTransient } from "./search.ts";

const EXIT_CODES = { intact: 0, inconclusive: 1, broken: 2 };
const BREAKS = ["changed", "missing", "reordered"];
const TRIES_MAX = 5;
const RETRY_MS = 1000;
const NOTE_INTERVAL_MS = 10_000;

const point = z.looseObject({ sequence: z.number(), offset: z.number(), at: z.number() });
const range = z.looseObject({ first: point, last_sequence: z.number() });
const Report = z.looseObject({
  status: z.enum(["intact", "broken", "inconclusive"]),
  public_key: z.string(),
  faults: z.array(z.looseObject({ kind: z.string(), message: z.string() })),
  linked: z.looseObject({ first: point, last: point }).nullable(),
  signed: z.looseObject({ sequence: z.number(), at: z.number() }).nullable(),
  unsigned: range.nullable(),
  signed_late: z.array(range.extend({ signed_at: z.number() })),
  checkpoint: z.enum(["held", "not_held", "expired"]).nullable(),
});
type Report = z.infer<typeof Report>;
const Running = z.object({ status: z.literal("running"), cursor: z.string(), read: z.number(), to_read: z.number() });
const Step = z.union([Running, Report]);

const KEPT = {
  held: "the log holds it",
  not_held: "the log could not be shown to hold it",
  expired: "its decision is older than any that the log keeps",
};

export async function verify(options: { readonly checkpoint?: string; readonly json?: true }): Promise<void> {
  const checkpoint = options.checkpoint === undefined ? undefined : await readCheckpoint(options.checkpoint);
  let step = await request(Step, "POST", `${AUDIT}/verify`, { checkpoint });
  for (let notedAtMs = performance.now(); step.status === "running"; step = await resume(step.cursor)) {
    if (performance.now() - notedAtMs < NOTE_INTERVAL_MS) continue;
    printNote(`Read ${step.read} of ${step.to_read} records`);
    notedAtMs = performance.now();
  }
  if (options.json) printJson(step);
  else printLines([...verdictOf(step), ...findingsOf(step)]);
  process.exitCode = EXIT_CODES[step.status];
}

/** Asks for the next step, with retries, so that a restart of the service does not waste the steps so far. */
async function resume(cursor: string): Promise<z.infer<typeof Step>> {
  for (let tries = 1; ; tries++) {
    try {
      return await request(Step, "POST", `${AUDIT}/verify`, { cursor });
    } catch (error) {
      if (tries === TRIES_MAX || !isTransient(error)) throw error;
      await sleep(RETRY_MS);
    }
  }
}

/** Reads a saved checkpoint, which the server then validates. */
function readCheckpoint(path: string): Promise<object> {
  return readSmallFile(path, (bytes) => {
    const kept = z.looseObject({ signature: z.string() }).safeParse(parseYaml(bytes).document.toJS()).data;
    if (!kept) throw new Error("it is not what `headgate audit checkpoint` prints");
    return kept;
  });
}

function verdictOf({ status, faults }: Report): string[] {
  if (status === "broken") return ["The chain is broken.", ...faults.map(({ message }) => `  ${message}.`)];
  if (status === "intact") return ["The chain is intact."];
  return ["The log cannot be held to this checkpoint: retention, or someone, has taken its decision. Use a later one."];
}

function findingsOf({ faults, linked, signed, unsigned, signed_late, checkpoint, public_key }: Report): string[] {
  const span = (first: number, last: number) =>
    first === last ? `decision ${first}` : `decisions ${first} to ${last}`;
  const since = ({ first, last_sequence }: z.infer<typeof range>) =>
    `${span(first.sequence, last_sequence)}, from ${timeOf(first.at)}`;
  const hasStopped = faults.some(({ kind }) => BREAKS.includes(kind));
  const rows: (readonly [string, string | null])[] = [
    [
      "Linked",
      linked
        ? `${since({ first: linked.first, last_sequence: linked.last.sequence })} to ${timeOf(linked.last.at)}`
        : "no decisions",
    ],
    [
      "Not checked",
      linked && linked.first.sequence > 1
        ? `${span(1, linked.first.sequence - 1)}, which the log no longer keeps`
        : null,
    ],
    ["Signed", signed ? `up to decision ${signed.sequence}, at ${timeOf(signed.at)}` : "nothing"],
    hasStopped ? ["Not checked", "what follows the break"] : ["Unsigned", unsigned ? since(unsigned) : "nothing"],
    ...signed_late.map((late) => ["Signed late", `${since(late)}, unwatched until ${timeOf(late.signed_at)}`] as const),
    ["Checkpoint", checkpoint && KEPT[checkpoint]],
    ["Public key", public_key],
  ];
  return rows.flatMap(([label, text]) => (text === null ? [] : `${`${label}:`.padEnd(13)}${text}`));
}
