/** Finds the stored items that a past event uses, so that a replay can tell which of them are uncertain. */

import { assessUnder, type PolicyInForce } from "@headgate/policy";
import { NO_LABELS } from "../labels.ts";
import { accessOfCall, accessOfOutput } from "../resources/access.ts";
import { writeLabels } from "../resources/stores.ts";
import { PastDraft } from "./apply.ts";
import type { PastCall, PastOutput } from "./past.ts";

/**
 * The keys of the items that an event reads, sends and writes. A write lasts until `untilMs`, if it has a label to
 * give.
 */
type ItemsUsed = {
  readonly read: readonly string[];
  readonly sent: readonly string[];
  readonly written: readonly { readonly key: string; readonly untilMs: number }[];
};

/** The items that an event uses, or null if the policy has no store for its tool. A call is assumed to be allowed. */
export function itemsUsedBy(past: PastCall | PastOutput, { active, version }: PolicyInForce): ItemsUsed | null {
  const items = active?.forTool(past.use.tool, past.use.route).selectors.items;
  if (!active || !items?.length) return null;
  const findings = past.kind === "call" ? assessUnder(past, past.contents, active, version).findings : null;
  const usedAs = (use: (typeof items)[number]["use"]) => {
    const keys: string[] = [];
    const draft = new PastDraft((key) => void keys.push(key), past);
    const selectors = {
      resources: [],
      trustedFields: [],
      isShell: false,
      items: items.filter((item) => item.use === use),
    };
    const access =
      past.kind === "output"
        ? accessOfOutput(selectors, past.findings, draft)
        : findings && accessOfCall(selectors, findings, draft);
    writeLabels(access?.writes ?? [], { ...NO_LABELS, isUntrusted: true }, draft);
    return { keys, changes: draft.changes };
  };
  return {
    read: usedAs("reads").keys,
    sent: usedAs("sends").keys,
    written: usedAs("writes").changes.map(({ entity, expiresAtMs }) => ({ key: entity, untilMs: expiresAtMs ?? 0 })),
  };
}
