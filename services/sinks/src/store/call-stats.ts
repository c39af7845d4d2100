/** The statistics in one roll-up: counts of calls by action, in total and by rule, agent and tool. */

import { type AuditEvent, isAllowedAgainstPolicy } from "@headgate/audit";
import type { CallCounts } from "@headgate/schemas";

/** The most rules, the most agents and the most tools that one roll-up names. docs/audit.md states the same figure. */
export const NAMES_MAX = 500;

/** The columns of `Counts`, in their stored order. An output is counted only to show that its tool is in use. */
const COUNTED = ["allow", "monitor", "warn", "require_approval", "block", "output", "against_policy"];
const OUTPUT = COUNTED.indexOf("output");
const AGAINST_POLICY = COUNTED.indexOf("against_policy");

/** One number for each column in `COUNTED`. */
export type Counts = number[];
type Stored = readonly [rest: Counts, named: readonly (readonly [string, Counts])[]];
export type StoredNames = readonly [rules: Stored, agents: Stored, tools: Stored];

export function zeroCounts(): Counts {
  return [0, 0, 0, 0, 0, 0, 0];
}

export function addCounts(to: Counts, added: Counts): void {
  for (let column = 0; column < to.length; column++) to[column] = (to[column] ?? 0) + (added[column] ?? 0);
}

export function sumOf(counts: Counts): number {
  return counts.reduce((sum, count) => sum + count, 0);
}

export function callsIn(counts: Counts): number {
  return sumOf(counts) - (counts[OUTPUT] ?? 0);
}

export function allowedAgainstPolicyIn(counts: Counts): number {
  return counts[AGAINST_POLICY] ?? 0;
}

export function callCountsOf(counts: Counts): CallCounts {
  const [allow = 0, monitor = 0, warn = 0, requireApproval = 0, block = 0] = counts;
  return { allow: allow + allowedAgainstPolicyIn(counts), monitor, warn, requireApproval, block };
}

export function isCounted({ kind }: AuditEvent): boolean {
  return kind === "call" || kind === "output";
}

/** Joins a tool and a route into one key. Both may contain any character, so the route's length separates them. */
function toolKey(tool: string, route: string): string {
  return `${route.length} ${route}${tool}`;
}

export function parseToolKey(key: string): { readonly tool: string; readonly route: string } {
  const start = key.indexOf(" ") + 1;
  const end = start + Number(key.slice(0, start));
  return { tool: key.slice(end), route: key.slice(start, end) };
}

/** Counts by name. Agents choose the names, so only a limited number are kept, and `rest` sums the others. */
export class CountsByName {
  readonly rest: Counts;
  readonly #named: Map<string, Counts>;

  constructor([rest, named]: Stored = [zeroCounts(), []]) {
    this.rest = rest;
    this.#named = new Map(named);
  }

  get stored(): Stored {
    return [this.rest, [...this.#named]];
  }

  /**
   * Counts one event. The first names to arrive are the ones kept, so the result does not depend on how events were
   * batched.
   */
  add(name: string, column: number): void {
    let counts = this.#named.get(name);
    if (!counts && this.#named.size < NAMES_MAX) {
      counts = zeroCounts();
      this.#named.set(name, counts);
    }
    counts ??= this.rest;
    counts[column] = (counts[column] ?? 0) + 1;
  }

  remove(name: string, column: number): void {
    const named = this.#named.get(name);
    const counts = named?.[column] ? named : this.rest;
    counts[column] = (counts[column] ?? 0) - 1;
    if (named && sumOf(named) === 0) this.#named.delete(name);
  }

  /** Adds the other's counts, and shares its arrays. The result may have any number of names until it is trimmed. */
  merge(other: CountsByName): void {
    addCounts(this.rest, other.rest);
    for (const [name, added] of other.#named) {
      const counts = this.#named.get(name);
      if (counts) addCounts(counts, added);
      else this.#named.set(name, added);
    }
  }

  /** Keeps the names with the most calls, and returns them in that order. */
  trim(namesMax: number): (readonly [string, Counts])[] {
    const ranked = [...this.#named]
      .map(([name, counts]) => ({ name, counts, calls: callsIn(counts) }))
      .sort((a, b) => b.calls - a.calls || (a.name < b.name ? -1 : 1));
    for (const { name, counts } of ranked.splice(namesMax)) {
      addCounts(this.rest, counts);
      this.#named.delete(name);
    }
    return ranked.map(({ name, counts }) => [name, counts]);
  }
}

/** One tenant's calls in a period of time. A change here needs a new `LAYOUT_VERSION`. */
export class CallStats {
  readonly counts: Counts;
  readonly rules: CountsByName;
  readonly agents: CountsByName;
  readonly tools: CountsByName;

  constructor(counts = zeroCounts(), names?: StoredNames) {
    this.counts = counts;
    this.rules = new CountsByName(names?.[0]);
    this.agents = new CountsByName(names?.[1]);
    this.tools = new CountsByName(names?.[2]);
  }

  get storedNames(): StoredNames {
    return [this.rules.stored, this.agents.stored, this.tools.stored];
  }

  count(event: AuditEvent, operation: "add" | "remove"): void {
    const { kind, action, rules, agent, tool, route } = event;
    const column =
      kind === "output" ? OUTPUT : isAllowedAgainstPolicy(event) ? AGAINST_POLICY : COUNTED.indexOf(action);
    this.counts[column] = (this.counts[column] ?? 0) + (operation === "add" ? 1 : -1);
    if (tool) this.tools[operation](toolKey(tool, route ?? ""), column);
    if (column === OUTPUT) return;
    if (agent) this.agents[operation](agent, column);
    for (const rule of rules) this.rules[operation](rule, column);
  }

  merge(other: CallStats): void {
    addCounts(this.counts, other.counts);
    this.rules.merge(other.rules);
    this.agents.merge(other.agents);
    this.tools.merge(other.tools);
  }

  trim(): void {
    for (const names of [this.rules, this.agents, this.tools]) names.trim(NAMES_MAX);
  }
}
