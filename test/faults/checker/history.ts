/** What a run leaves for the checker. All times are from one monotonic clock, in the process that holds the clients. */

/** Every argument and output holds this, and the log must not. */
export const SECRET = "seven-green-herons";
export const QUORUM = 2;
export const CAPABILITY_SECONDS = 60;

export type Tool =
  | "read-contract"
  | "read-customer"
  | "publish"
  | "mail-inside"
  | "mail-outside"
  /** Inside or outside, as the policy in force says. */
  | "mail-partner"
  /** To an address that will not parse. */
  | "mail-garbled";

/** What a client asked for, in the model's terms. */
export type Ask =
  | { kind: "call"; agent: string; session: string; tool: Tool; request?: string }
  | { kind: "output"; session: string; hasSsn: boolean }
  | { kind: "clear"; session: string }
  | { kind: "save-policy"; trustsPartner: boolean }
  | { kind: "read-policy" }
  | { kind: "vote"; session: string; request: string; approver: string; approves: boolean }
  | { kind: "mint" }
  | { kind: "verify"; capability: string; askedForAtMs: number }
  /** `authority` is the mandate, and then each run from the root down to the caller. */
  | { kind: "run-call"; authority: string[]; budget: number }
  /** Of a key, a capability, a mandate, a run or a sign-in, or the disabling of an agent. */
  | { kind: "revoke"; target: string }
  | { kind: "browse"; signIn: string }
  /** An admin's action, tried with a runtime key. */
  | { kind: "trespass" }
  /** A call or an output of a tenant with the defaults, which omits or misspells its session or its arguments. */
  | { kind: "typo" }
  /** A write, or a read, of which the model has no opinion. `registers` is the agent that it adds. */
  | { kind: "change" | "query"; registers?: string }
  | { kind: "replay"; lacking: "nothing" | "history" | "key" }
  | { kind: "verify-chain" };

export type ReplayCounts = { calls: number; changed: number; unjudged: number };

export type Operation = Ask & {
  /** It travels as the trace id, and so names the operation's decisions. */
  id: number;
  tenant: string;
  keyId?: string;
  /** The front that was asked. */
  front: string;
  invokedAtMs: number;
  completedAtMs: number;
  /** `refused` is a 429 or a 503, and `lost` no answer. Either may have taken effect, or may yet. */
  ending: "answered" | "degraded" | "refused" | "lost";
  /** The answer in a word: an action, a request's status, "valid", "done", or an HTTP status. */
  said: string;
  counts?: ReplayCounts;
};

/** From the first harm until the clients were calm again, or the harness gave up on that. */
export type Disturbance = {
  name: string;
  startedAtMs: number;
  /** The last harm, or the moment at which enough was running again for a call to be decided. */
  harmedAtMs: number;
  endedAtMs: number;
  losesState: boolean;
};

/** A record of `decisions`, in the same words as the operations. */
export type Entry = {
  partition: number;
  offset: number;
  isInPlace: boolean;
  tenant: string;
  sequence: number;
  hash: string;
  previousHash: string;
  event: string | null;
  supersedes: string | null;
  operation: number | null;
  kind: string;
  said: string;
  /** For a degraded answer: what the decider says that the rules make of the call. */
  rulesSaid?: string;
};

export type History = {
  callsWanted: number;
  tenants: Record<string, { failsClosed: boolean }>;
  operations: Operation[];
  disturbances: Disturbance[];
  /** The operation of each call that reached the tool server behind the gateway. */
  reached: number[];
};

export type Log = {
  /** Each partition's are in offset order. */
  entries: Entry[];
  /** Each record of `tool-events`, repeats included. */
  events: { tenant: string; id: string }[];
  /** The places of records that hold the secret in clear. */
  leaks: string[];
};

export type Rule = 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | "degraded" | "false block" | "recovery" | "too few";

export type Violation = { broken: Rule[]; text: string };

export function violation(broken: Rule[], operation: Operation, what: string): Violation {
  const name = operation.kind === "call" ? `${operation.tool} in ${operation.session}` : operation.kind;
  return { broken, text: `operation ${operation.id} (${operation.tenant}, ${name}): ${what}` };
}

export function grouped<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}
