/**
 * Selectors: a policy's `resources`, `stores` and `trusted_fields` entries, compiled for one tool. Each has an
 * `entryDigest` of what it tests. Findings are logged under that digest, so they serve any policy that tests the same.
 * The digests are stored, so what goes into them must not change.
 */

import { hash } from "node:crypto";
import type { Labels } from "@headgate/schemas";
import type { ExtractorName } from "../arguments/extractor-names.ts";
import { type Condition, OPERATOR_NAMES } from "./condition-schema.ts";
import { GlobIndex } from "./glob-index.ts";
import { allConditionsOf, type Guard, guardOf, isOnOrigin } from "./guard.ts";
import type { Identity, ToolApps } from "./identity.ts";
import { type Policy, type Resource, STORE_USES } from "./schema.ts";
import { MCP_DESCRIPTIONS } from "./tool-name.ts";

/** What a `resources` entry tests. */
export type ResourceTest = { readonly entryDigest: string; readonly guard: Guard; readonly isOnResult: boolean };
/** Where a `stores` entry finds the names of items. */
export type ItemNameSelector = Pick<Condition, "param" | "result" | "as"> & { readonly entryDigest: string };
/** The fields of an output that a `trusted_fields` entry trusts, and the conditions under which it does. */
export type TrustedFieldSelector = {
  readonly entryDigest: string;
  readonly fields: readonly string[];
  readonly as?: ExtractorName | undefined;
  readonly when: readonly Condition[];
};

/** A `resources` entry, with the labels and the masking that a match gives. */
export type ResourceSelector = ResourceTest & {
  readonly labels: Labels;
  readonly access: Resource["access"];
  readonly masksValues: boolean;
  readonly maskedTags: readonly string[];
};
/** An entry under a store's `reads`, `writes` or `sends`. */
export type StoreSelector = {
  readonly itemNames: ItemNameSelector;
  readonly store: string;
  readonly use: (typeof STORE_USES)[number];
  readonly keptMs: number;
};

/** What a policy looks for in one tool's calls and outputs, beyond their exposure. */
export type Selectors = {
  readonly resources: readonly ResourceSelector[];
  readonly items: readonly StoreSelector[];
  readonly trustedFields: readonly TrustedFieldSelector[];
  /** Whether a `resources` entry or an exposure rule reads one of the tool's arguments as a shell command. */
  readonly isShell: boolean;
};

/** The selectors of a tool that has none. They can be recognised by identity. */
export const NO_SELECTORS: Selectors = { resources: [], items: [], trustedFields: [], isShell: false };

type Scoped = { readonly tools: readonly string[]; readonly apps: readonly string[] };

const DIGEST_CHARS = 12;
const DAY_MS = 86_400_000;
const CONDITION_FIELDS = ["param", "result", "as", ...OPERATOR_NAMES];

function digestOf(tested: unknown): string {
  return hash("sha256", JSON.stringify(tested), "base64url").slice(0, DIGEST_CHARS);
}

/** Serialises conditions without the other fields of their entries, on which a match does not depend. */
function serializeConditions(conditions: readonly Condition[]): string {
  return JSON.stringify(conditions, CONDITION_FIELDS);
}

/** Whether any enabled rule tests where a value came from. */
export function testsOrigins({ rules }: Policy): boolean {
  return rules.some((rule) => rule.enabled && allConditionsOf(rule).some(isOnOrigin));
}

function indexScoped<Entry extends Scoped>(entries: readonly Entry[]) {
  const byTool = new GlobIndex(entries, ({ tools }) => tools);
  return ({ name, apps }: ToolApps): Entry[] => {
    const named = byTool.match(name);
    return entries.filter((entry) => named.has(entry) || entry.apps.some((app) => apps.includes(app)));
  };
}

function compileResource(resource: Resource, identity: Identity): ResourceSelector {
  const guard = guardOf(resource, identity);
  const lists = [guard.when, ...guard.unless.map(({ when }) => when)];
  const { classification = null, tags, untrusted = false, access, mask_values = false, mask_tags = [] } = resource;
  return {
    entryDigest: digestOf(lists.map(serializeConditions)),
    guard,
    isOnResult: lists.flat().some(({ result }) => result !== undefined),
    labels: { classification, tags: tags.toSorted(), apps: [], isUntrusted: untrusted },
    access,
    masksValues: mask_values,
    maskedTags: mask_tags,
  };
}

/** Builds a lookup of a tool's selectors. `reader` has only those of the tool's apps for which a call is a read. */
export function indexSelectors(policy: Policy): (identity: Identity, reader: ToolApps) => Selectors {
  const resources = policy.resources ?? [];
  const trustedFields = testsOrigins(policy) ? (policy.trusted_fields ?? []) : [];
  const fields = trustedFields.map(({ tools, apps, fields, as, when = [] }) => {
    const entryDigest = digestOf([fields, as, serializeConditions(when)]);
    return { tools, apps, selector: { entryDigest, fields, as, when } };
  });
  const items = Object.entries(policy.stores ?? {}).flatMap(([store, lists]) =>
    STORE_USES.flatMap((use) =>
      lists[use].map(({ tools, apps, param, result, as }) => {
        const itemNames = { entryDigest: digestOf([param, result, as]), param, result, as };
        return { tools, apps, itemNames, store, use, keptMs: lists.keep_days * DAY_MS };
      }),
    ),
  );
  if (resources.length + fields.length + items.length === 0) return () => NO_SELECTORS;
  const findReads = indexScoped(resources.filter(({ access }) => access === "read"));
  const findSends = indexScoped(resources.filter(({ access }) => access !== "read"));
  const [findFields, findItems] = [indexScoped(fields), indexScoped(items)];
  const findShellEntries = indexScoped(
    [...resources, ...policy.exposure_rules].filter((entry) =>
      allConditionsOf(entry).some(({ as }) => as?.startsWith("shell_")),
    ),
  );

  return (identity, reader) => {
    const selectors = {
      resources: [...findReads(reader), ...findSends(identity)].map((each) => compileResource(each, identity)),
      items: MCP_DESCRIPTIONS.includes(identity.name.spellings[0] ?? "") ? [] : findItems(identity),
      trustedFields: findFields(identity.certain).map(({ selector }) => selector),
    };
    const hasSelectors = Object.values(selectors).some((list) => list.length > 0);
    return hasSelectors ? { ...selectors, isShell: findShellEntries(identity).length > 0 } : NO_SELECTORS;
  };
}
