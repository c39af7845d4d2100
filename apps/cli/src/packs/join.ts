/** Joins packs into the document of one policy. */
import { Document, isMap, isNode, isPair, isSeq, Pair, Scalar, YAMLMap, YAMLSeq } from "yaml";
import type { Pack } from "./pack.ts";

const SECTIONS = ["apps", "exposure_rules", "resources", "stores", "trusted_fields", "rules"];
const BY_NAME = ["apps", "stores"];

export function join(base: Pack, packs: readonly Pack[]): Document {
  for (const { name, body } of packs) {
    const stray = body.items.find(({ key }) => !SECTIONS.includes(String(key)));
    if (stray) throw new Error(`pack ${name}: it has '${stray.key}', and may have only ${SECTIONS.join(", ")}`);
  }
  const policy = new YAMLMap();
  policy.items = base.body.items.filter(({ key }) => !SECTIONS.includes(String(key)));
  const [first] = policy.items;
  if (isNode(first?.key)) first.key.spaceBefore = false;
  for (const section of SECTIONS) {
    const joined = BY_NAME.includes(section) ? new YAMLMap() : new YAMLSeq();
    for (const pack of [base, ...packs].filter(({ body }) => body.has(section)))
      addSection(joined, pack, section, base);
    if (joined.items.length === 0) continue;
    const key = new Scalar(section);
    key.spaceBefore = true;
    policy.add(new Pair(key, joined));
  }
  // `compat` quotes "no" and "off", which older readers take for booleans.
  return new Document(policy, { compat: "yaml-1.1" });
}

function addSection(joined: YAMLMap | YAMLSeq, { name, body }: Pack, section: string, base: Pack): void {
  const part = body.get(section);
  const count = joined.items.length;
  if (isSeq(joined) && isSeq(part)) {
    joined.items.push(...part.items.filter((entry) => !addToRule(joined, entry, base)));
  } else if (isMap(joined) && isMap(part)) {
    for (const pair of part.items) {
      const earlier = joined.get(pair.key);
      if (earlier === undefined) joined.add(pair);
      else if (section === "stores" && isMap(earlier) && isMap(pair.value)) addLists(earlier, pair.value);
      else throw new Error(`pack ${name}: an earlier pack also has '${pair.key}' in ${section}`);
    }
  } else throw new Error(`pack ${name}: ${section} must be ${isSeq(joined) ? "a list" : "an object"}`);

  const first = joined.items[count];
  const head = isPair(first) ? first.key : first;
  if (!isNode(head)) return;
  head.commentBefore = [` --- ${name} ---`, part.commentBefore, head.commentBefore].filter(Boolean).join("\n");
  head.spaceBefore = count > 0;
}

/**
 * If an entry has an earlier rule's id and only exceptions, adds them to that rule and to any rule that shares its
 * exceptions.
 */
function addToRule(rules: YAMLSeq, entry: unknown, { shared_exceptions }: Pack): boolean {
  if (!isMap(entry) || !entry.has("id")) return false;
  if (!entry.items.every(({ key }) => ["id", "unless"].includes(String(key)))) return false;
  const ruleWith = (id: unknown) => rules.items.find((rule) => isMap(rule) && rule.get("id") === id);
  const earlier = ruleWith(entry.get("id"));
  if (!isMap(earlier)) return false;
  const [, sharers = []] = Object.entries(shared_exceptions).find(([id]) => id === entry.get("id")) ?? [];
  for (const id of sharers) {
    const [sharer, copy] = [ruleWith(id), entry.clone()];
    if (isMap(sharer) && isMap(copy)) addLists(sharer, copy);
  }
  addLists(earlier, entry);
  return true;
}

function addLists(to: YAMLMap, from: YAMLMap): void {
  for (const { key, value } of from.items) {
    if (!isSeq(value) && !isMap(value)) continue;
    const list = new YAMLSeq();
    list.items = [to.get(key), value].flatMap(itemsOf);
    to.set(key, list);
  }
}

function itemsOf(listOrItem: unknown): unknown[] {
  if (!isSeq(listOrItem)) return listOrItem === undefined ? [] : [listOrItem];
  const [first] = listOrItem.items;
  if (isNode(first) && listOrItem.commentBefore) first.commentBefore = listOrItem.commentBefore;
  return listOrItem.items;
}
