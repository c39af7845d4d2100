/** Puts the values of settings where a pack has `$name`. */
import { isCollection, isMap, isNode, isScalar, isSeq, type Node, visit, type YAMLSeq } from "yaml";
import type { Pack } from "./pack.ts";
import type { Substitution } from "./settings.ts";

export type Substitutions = ReadonlyMap<string, readonly Substitution[]>;

const PLACEHOLDER = /^\$([a-z_]+)$/;
/** These look like settings, but are names of the policy language that a condition's `param` may have. */
const NOT_SETTINGS: readonly unknown[] = ["$resource", "$input"];

/**
 * Replaces each `$name` in a pack. An entry that uses a setting is repeated for each of the setting's substitutions.
 */
export function substituteSettings({ document, body }: Pack, substitutions: Substitutions): void {
  function nameIn(node: unknown): string | undefined {
    if (!isScalar(node) || NOT_SETTINGS.includes(node.value)) return undefined;
    const name = PLACEHOLDER.exec(String(node.value))?.[1];
    if (name !== undefined && !substitutions.has(name)) throw new Error(`it uses $${name}, which is not a setting`);
    return name;
  }

  function firstNameIn(node: Node): string | undefined {
    let first: string | undefined;
    visit(node, {
      Scalar(_key, scalar) {
        first ??= nameIn(scalar);
      },
    });
    return first;
  }

  function versionsOf(item: unknown): unknown[] {
    const name = isCollection(item) && firstNameIn(item);
    if (!name) return [item];
    return (substitutions.get(name) ?? []).flatMap((substitution, index) => {
      const copy = item.clone();
      if (!isCollection(copy)) return [];
      if (index > 0) copy.commentBefore = null;
      visit(copy, {
        Scalar: (_key, scalar) =>
          nameIn(scalar) === name ? document.createNode(substitution, { flow: true }) : undefined,
      });
      return versionsOf(copy);
    });
  }

  function splice(list: YAMLSeq): void {
    if (!list.items.some(nameIn)) return;
    list.items = list.items.flatMap((item) => {
      const name = nameIn(item);
      return name ? (substitutions.get(name) ?? []).flat().map((value) => document.createNode(value)) : [item];
    });
  }

  function fillExceptions(entry: unknown): void {
    if (!isMap(entry) || !entry.has("unless")) return;
    const written = entry.get("unless");
    const list = isSeq(written) ? written : document.createNode([written]);
    list.items = list.items.flatMap(versionsOf);
    if (list.items.length > 0) entry.set("unless", list);
    else entry.delete("unless");
  }

  visit(body, { Seq: (_key, list) => splice(list) });
  for (const { value: section } of body.items) {
    if (!isSeq(section)) continue;
    // The parser gives the first entry's comment to the list, where it would outlive the entry.
    const [first] = section.items;
    if (isNode(first) && section.commentBefore) first.commentBefore = section.commentBefore;
    section.commentBefore = null;
    section.items.forEach(fillExceptions);
    section.items = section.items.flatMap(versionsOf);
  }
  const left = firstNameIn(body);
  if (left) throw new Error(`outside a list of entries, write $${left} as [$${left}]`);
}
