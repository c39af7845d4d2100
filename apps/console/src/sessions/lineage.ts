/**
 * Builds a session's lineage graph of apps, reads, rules and outcomes. Two nodes are linked only where a record or a
 * decision shows the link.
 */
import { isAllowedAgainstPolicy, STRICTNESS } from "../decisions/event-text.ts";
import type { Action } from "../ui/badge.tsx";
import type { Entry, EventPattern, Read, SessionRecord } from "./entries.ts";

export const COLUMNS = ["app", "read", "rule", "outcome"] as const;
export type Column = (typeof COLUMNS)[number];

/**
 * `calls` counts the calls with an outcome that the node had a part in. `strictness` is the index in STRICTNESS of the
 * strictest of them, or -1 if there is none.
 */
type Common = { readonly id: string; readonly name: string; calls: number; strictness: number };

type AppNode = Common & { readonly column: "app"; readonly isApp: boolean };
export type ReadNode = Common & {
  readonly column: "read";
  readonly read: Read;
  readonly records: SessionRecord[];
  /** Why the session no longer has this read. `dropped` means expired, merged, or relabelled by a new policy. */
  readonly gone: "cleared" | "dismissed" | "dropped" | null;
};
export type RuleNode = Common & {
  readonly column: "rule";
  readonly isGuardrail: boolean;
  /**
   * These count the calls on which the rule needed no read, and those on which its reads are unknown because another
   * rule came first.
   */
  withNoRead: number;
  withUnknownReads: number;
};
type OutcomeNode = Common & { readonly column: "outcome"; readonly action: Action; readonly pattern: EventPattern };
export type Node = AppNode | ReadNode | RuleNode | OutcomeNode;

/** An edge of the graph. `isDecisive` is false if the rule only ever fired together with a stricter one. */
export type Link = { readonly from: Node; readonly to: Node; calls: number; isDecisive: boolean };

/** The path of similar calls from their reads to their outcome. A decision records the reads of `firstRule` only. */
export type Path = {
  readonly reads: readonly ReadNode[];
  readonly firstRule: RuleNode | undefined;
  readonly rules: readonly RuleNode[];
  readonly outcome: OutcomeNode;
  calls: number;
};

export type LineageGraph = {
  readonly nodes: ReadonlyMap<string, Node>;
  readonly links: readonly Link[];
  readonly paths: readonly Path[];
  readonly pathOf: (entry: Entry) => Path | undefined;
};

export const actionOf = ({ strictness }: Node): Action | undefined => STRICTNESS[strictness];

const fresh = () => ({ calls: 0, strictness: -1 });

/**
 * Identifies a read. The classification is ignored if there are tags, because a record has the app's classification and
 * a decision has the one that the tags raised it to.
 */
function readKey({ scope, tool, apps, tags, untrusted, classification }: Read): string {
  return JSON.stringify([scope, tool, apps.toSorted(), tags, untrusted, tags.length > 0 ? null : classification]);
}

function getOrCreate<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}

class Builder {
  readonly apps = new Map<string, AppNode>();
  readonly reads = new Map<string, ReadNode>();
  readonly rules = new Map<string, RuleNode>();
  readonly outcomes = new Map<string, OutcomeNode>();
  readonly links = new Map<Node, Map<Node, Link>>();
  readonly #appsOfRead = new Map<ReadNode, AppNode[]>();

  link(from: Node, to: Node, calls: number, isDecisive = true): void {
    const onward = getOrCreate(this.links, from, () => new Map<Node, Link>());
    const link = getOrCreate(onward, to, () => ({ from, to, calls: 0, isDecisive }));
    link.calls += calls;
    link.isDecisive ||= isDecisive;
  }

  read(read: Read, isCleared: boolean, whyGone: () => ReadNode["gone"]): ReadNode {
    const id = `${isCleared ? "cleared" : "read"}:${readKey(read)}`;
    return getOrCreate(this.reads, id, () => {
      const gone = isCleared ? "cleared" : whyGone();
      const node: ReadNode = { ...fresh(), column: "read", id, name: read.tool, read, records: [], gone };
      const isApp = read.apps.length > 0;
      const apps = (isApp ? read.apps : [read.scope === "reference" ? "A reference" : "No app"]).map((name) => {
        const id = `${isApp ? "app" : "from"}:${name}`;
        return getOrCreate(this.apps, id, (): AppNode => ({ ...fresh(), column: "app", id, name, isApp }));
      });
      for (const app of apps) this.link(app, node, 0);
      this.#appsOfRead.set(node, apps);
      return node;
    });
  }

  rule(name: string, isGuardrail: boolean): RuleNode {
    const id = `${isGuardrail ? "guardrail" : "rule"}:${name}`;
    const counts = { ...fresh(), withNoRead: 0, withUnknownReads: 0 };
    return getOrCreate(this.rules, id, (): RuleNode => ({ ...counts, column: "rule", id, name, isGuardrail }));
  }

  outcome(pattern: EventPattern, action: Action): OutcomeNode {
    const name = pattern.tool ?? "A capability";
    const id = `${isAllowedAgainstPolicy(pattern) ? "not stopped" : action}:${pattern.exposure ?? ""}:${name}`;
    const create = (): OutcomeNode => ({ ...fresh(), column: "outcome", id, name, action, pattern });
    return getOrCreate(this.outcomes, id, create);
  }

  count({ reads, firstRule, rules, outcome, calls }: Path): void {
    // A call that went ahead against the policy is shown as prominently as a block.
    const strictness = STRICTNESS.indexOf(isAllowedAgainstPolicy(outcome.pattern) ? "block" : outcome.action);
    const apps = new Set(reads.flatMap((read) => this.#appsOfRead.get(read) ?? []));
    for (const node of [...apps, ...reads, ...rules, outcome]) {
      node.calls += calls;
      if (node.column !== "rule" || node === rules[0]) node.strictness = Math.max(node.strictness, strictness);
    }
    for (const rule of rules) {
      this.link(rule, outcome, calls, rule === rules[0]);
      if (rule !== firstRule && !rule.isGuardrail) rule.withUnknownReads += calls;
      else if (rule !== firstRule || reads.length === 0) rule.withNoRead += calls;
      else for (const read of reads) this.link(read, rule, calls);
    }
  }
}

/** Builds the graph. `entries` must be ordered newest first. */
export function buildLineageGraph(entries: readonly Entry[], records: readonly SessionRecord[]): LineageGraph {
  const graph = new Builder();
  for (const record of records) graph.read(record, false, () => null).records.push(record);
  const changes = entries.filter(({ pattern }) => pattern.kind === "admin");
  const clearedAt = changes.find(({ pattern }) => pattern.action === "session.clear")?.sequence ?? 0;
  const dismissals = changes.filter(({ pattern }) => pattern.action === "session.dismiss");

  function readNode(read: Read, sequence: number): ReadNode {
    if (read.scope !== "session") return graph.read(read, false, () => null);
    const dismisses = (entry: Entry) =>
      entry.sequence > sequence && entry.pattern.message.includes(` from ${read.tool}: `);
    const whyGone = () => (read.tags.length > 0 && dismissals.some(dismisses) ? "dismissed" : "dropped");
    return graph.read(read, sequence < clearedAt, whyGone);
  }

  function newPath({ pattern, sequence }: Entry, action: Action): Path {
    const flowRules = pattern.rules.map((name) => graph.rule(name, false));
    const isByRule = flowRules.length > 0 && (pattern.guardrail ?? "cross_app_flow") === "cross_app_flow";
    const rules = isByRule ? flowRules : [graph.rule(pattern.guardrail ?? "No rule", true), ...flowRules];
    const reads = [...new Set(pattern.reads.map((read) => readNode(read, sequence)))];
    return { reads, firstRule: flowRules[0], rules, outcome: graph.outcome(pattern, action), calls: 0 };
  }

  const [earlier, later] = [new Map<EventPattern, Path>(), new Map<EventPattern, Path>()];
  const pathsAt = ({ sequence }: Entry) => (sequence < clearedAt ? earlier : later);
  for (const entry of entries) {
    const { pattern } = entry;
    const isPlain = pattern.action === "allow" && pattern.rules.length === 0 && !isAllowedAgainstPolicy(pattern);
    if (pattern.kind !== "call" || isPlain) continue;
    const action = STRICTNESS.find((each) => each === pattern.action);
    if (action) getOrCreate(pathsAt(entry), pattern, () => newPath(entry, action)).calls += 1;
  }
  const paths = [...later.values(), ...earlier.values()];
  for (const path of paths) graph.count(path);
  return {
    nodes: new Map<string, Node>([...graph.apps, ...graph.reads, ...graph.rules, ...graph.outcomes]),
    links: [...graph.links.values()].flatMap((onward) => [...onward.values()]),
    paths,
    pathOf: (entry) => pathsAt(entry).get(entry.pattern),
  };
}
