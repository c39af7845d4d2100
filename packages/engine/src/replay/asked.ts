/** What a policy makes of a past event beyond its answer, so that a replay can tell what it does not know. */

import type { JsonObject, Questions, ViewName } from "@headgate/policy";
import { namesIn, Subject, selectorOf, valuesIn } from "@headgate/policy";
import type { OutputFindings } from "@headgate/schemas";
import { assessUnder } from "../calls/aim.ts";
import { NO_LABELS } from "../resources/labels.ts";
import { writeLabels } from "../resources/stores.ts";
import { touchesOfCall, touchesOfOutput } from "../resources/touches.ts";
import type { PolicyInForce } from "../state/in-force.ts";
import type { PastCall, PastOutput } from "./past.ts";
import { PastDraft } from "./relive.ts";

export { TOO_MANY_ITEMS, UNMATCHED_RULE_ID, unmatchedRule } from "@headgate/policy";
export { assessUnder } from "../calls/aim.ts";
export { originsHolder, writtenHolder } from "../provenance/recording.ts";

/** The keys of stored items. A write lasts until `untilMs` if its session has a label to give. */
export type ItemsUsed = {
  readonly read: readonly string[];
  readonly sent: readonly string[];
  readonly written: readonly { readonly key: string; readonly untilMs: number }[];
};

/** Null if the policy has no store for this tool. A call is taken as allowed. */
export function itemsUsedBy(past: PastCall | PastOutput, { active, version }: PolicyInForce): ItemsUsed | null {
  const items = active?.place(past.use.tool, past.use.route).watch.items;
  if (!active || !items?.length) return null;
  const findings = past.kind === "call" ? assessUnder(past, past.contents, active, version).findings : null;
  const usedAs = (use: (typeof items)[number]["use"]) => {
    const keys: string[] = [];
    const draft = new PastDraft((key) => void keys.push(key), past);
    const watch = { resources: [], trustedFields: [], isShell: false, items: items.filter((item) => item.use === use) };
    const touches =
      past.kind === "output"
        ? touchesOfOutput(watch, past.findings, draft)
        : findings && touchesOfCall(watch, findings, draft);
    writeLabels(touches?.writes ?? [], { ...NO_LABELS, isUntrusted: true }, draft);
    return { keys, changes: draft.changes };
  };
  return {
    read: usedAs("reads").keys,
    sent: usedAs("sends").keys,
    written: usedAs("writes").changes.map(({ entity, expiresAtMs }) => ({ key: entity, untilMs: expiresAtMs ?? 0 })),
  };
}

/** A question on the arguments is settled at the call, and matters here only to whether the text is untrusted. */
export function answersAll(findings: OutputFindings | null, questions: Questions, hadArguments: boolean): boolean {
  const { resources, names, fields, asksOrigins, asksForText } = questions;
  const isDue = (isOnResult: boolean) => isOnResult || (asksForText && hadArguments);
  const isIn = (answers: readonly { readonly entryDigest: string }[] | undefined, entryDigest: string) =>
    answers?.some((answer) => answer.entryDigest === entryDigest);
  // With no arguments, or too many to tell their echoes, the text has no answer under any policy.
  const hasText = findings?.untrusted || findings?.written?.isPartial || !hadArguments;
  return Boolean(
    resources.every(
      ({ entryDigest, isOnResult }) =>
        !isDue(isOnResult) || findings?.hits.includes(entryDigest) || findings?.misses.includes(entryDigest),
    ) &&
      names.every(({ entryDigest, result }) => !isDue(result !== undefined) || isIn(findings?.names, entryDigest)) &&
      fields.every(({ entryDigest }) => isIn(findings?.trusted, entryDigest)) &&
      (!asksOrigins || findings?.written) &&
      (!asksForText || hasText),
  );
}

const LIKELY_VIEWS = [undefined, "links", "paths"] as const;
/** A longer value is prose, which a policy seldom asks about as a whole. */
const LIKELY_CHARS_MAX = 512;

function likelyValues(args: JsonObject, views: readonly (ViewName | undefined)[]): string[] {
  const subject = new Subject({ arguments: () => args });
  const read = views.map((view) => subject.read(selectorOf("param", "*", view)));
  const texts = new Set(read.flatMap(({ texts, keysWithAddresses }) => [...texts, ...keysWithAddresses]));
  return [...texts].filter((text) => text.length <= LIKELY_CHARS_MAX).sort((a, b) => a.length - b.length);
}

/** The terms that another policy might trace, those of the shortest values first. */
export function* likelyTerms(args: JsonObject): Generator<string> {
  for (const text of likelyValues(args, LIKELY_VIEWS))
    for (const { terms } of valuesIn(text, "addresses")) yield* terms;
  for (const host of likelyValues(args, ["hosts"])) for (const { terms } of valuesIn(host, "hosts")) yield* terms;
}

/** The same for the items that another policy's stores might name, with their folders. */
export function* likelyNames(args: JsonObject): Generator<string> {
  for (const name of likelyValues(args, [undefined, "paths"])) {
    const names: string[] = [];
    namesIn({ entryDigest: "", param: ["name"] }, new Subject({ arguments: () => ({ name }) }), (each) =>
      names.push(each),
    );
    yield* names;
  }
}
