/** Searches and follows the audit. */

import { setTimeout as sleep } from "node:timers/promises";
import { printLines, printNote, printTable } from "@headgate/common/terminal";
import { z } from "zod";
import { RequestFailure, request } from "../api.ts";
import { timeOf } from "../print.ts";
import { AUDIT, pathWith, type Query } from "./filters.ts";

const PAGE_MAX = 1000;
/** How long one poll waits. With the server's own wait for the index, it is less than a request's timeout. */
const WAIT_SECONDS = 15;
const RETRY_MS = 1000;

const name = z.string().nullable();
const Event = z.looseObject({
  at: z.number(),
  sequence: z.number(),
  kind: z.string(),
  action: z.string(),
  agent: name,
  session_id: name,
  tool: name,
  rules: z.array(z.string()),
  message: z.string(),
});
/** The events are left unparsed, because parsing would change the order of their fields. */
const events = z.array(z.unknown());
const Found = z.object({ events, next: z.string().nullable(), latest: z.string() });
const Followed = z.object({ events, next: z.string() });

type Options = { readonly limit: number; readonly before?: string; readonly json?: true };

const HEADER = ["AT", "SEQUENCE", "KIND", "ACTION", "AGENT", "SESSION", "TOOL", "RULES", "MESSAGE"];

function rowOf(event: unknown): string[] {
  const { at, sequence, kind, action, agent, session_id, tool, rules, message } = Event.parse(event);
  const named = [agent, session_id, tool, rules.join(",")].map((cell) => cell || "-");
  return [timeOf(at), String(sequence), kind, action, ...named, message];
}

function printEach(shown: readonly unknown[], json: boolean | undefined): void {
  if (shown.length > 0) printLines(shown.map((event) => (json ? JSON.stringify(event) : rowOf(event).join("  "))));
}

/** Fetches the newest events. `latest` is the first page's cursor, so that following from it leaves no gap. */
async function newest(query: Query, { limit, before }: Options): Promise<z.infer<typeof Found>> {
  const pageOf = (count: number, cursor: string | undefined) =>
    request(Found, "GET", pathWith(AUDIT, { ...query, limit: Math.min(count, PAGE_MAX), before: cursor }));
  const found = await pageOf(limit, before);
  while (found.next !== null && found.events.length < limit) {
    const page = await pageOf(limit - found.events.length, found.next);
    found.events.push(...page.events);
    found.next = page.next;
  }
  return found;
}

export async function search(query: Query, options: Options): Promise<void> {
  const found = await newest(query, options);
  if (options.json) printEach(found.events, true);
  else if (found.events.length > 0) printTable(HEADER, found.events.map(rowOf));
  else printNote("No event matches.");
  if (found.next !== null) printNote(`For more, add --before ${found.next}`);
}

/**
 * Prints events as they arrive. Once it has begun, it waits out a server that is down or busy, and goes on from its
 * cursor.
 */
export async function follow(query: Query, options: Options): Promise<void> {
  const found = await newest(query, options);
  // Stop when a reader such as `head` has gone.
  process.stdout.once("error", () => process.exit(0));
  if (found.next !== null) printNote(`These are the latest ${found.events.length}. For more, raise --limit`);
  printEach(found.events.reverse(), options.json);
  for (let [after, isFailing] = [found.latest, false]; ; ) {
    try {
      const path = pathWith(`${AUDIT}/follow`, { ...query, after, limit: PAGE_MAX, timeout: WAIT_SECONDS });
      const page = await request(Followed, "GET", path);
      printEach(page.events, options.json);
      [after, isFailing] = [page.next, false];
    } catch (error) {
      if (!isTransient(error)) throw error;
      if (!isFailing) printNote(`Still following, and nothing will be missed: ${error.message}`);
      isFailing = true;
      await sleep(RETRY_MS);
    }
  }
}

/** Whether a request that failed in this way is worth retrying. */
export function isTransient(error: unknown): error is RequestFailure {
  return error instanceof RequestFailure && [null, 429, 502, 503, 504].includes(error.status);
}
