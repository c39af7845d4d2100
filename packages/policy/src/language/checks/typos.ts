/** Looks for typos in every name and list of a policy, as it was written. */
import { isRecord } from "@headgate/common/json";
import { POLICY_LIMITS as LIMITS } from "../limits.ts";
import { indexBy } from "../multimap.ts";
import { OPERATORS } from "../operators.ts";
import { policyJsonSchema } from "../schema.ts";
import { DETECTED_TAGS } from "../tags.ts";
import { describeValue, likelyMeaning } from "../wording.ts";
import { describeTypo, invisibleCharacterIn, type NameKind } from "./name-typos.ts";
import { entriesIn, type Fields, itemsIn, type Path, type Problems, sectionsIn } from "./raw-policy.ts";

type Check = (text: string, context: Context) => string | undefined;
type Context = {
  /** The path of the section that contains the field. */
  readonly path: Path;
  /** The field's whole value, of which the text may be one item. */
  readonly value: unknown;
  /** The tags that something produces, by their spelling in lower case. */
  readonly producedTags: ReadonlyMap<string, readonly string[]>;
};

/** The deepest section is `rules[0].unless[0].when[0]`. Anything deeper is refused by the schema. */
const PATH_STEPS_MAX = 6;
const LISTS_OF_SECTIONS =
  "resources trusted_fields exposure_rules rules references when unless takes issues reads writes sends".split(" ");
/** In these fields a single string is not turned into a list, so the path of a typo has no index. */
const SINGLE_VALUED = [
  ..."param result field fields action resource_kind kind".split(" "),
  ...OPERATORS.filter(({ operandKind }) => operandKind === "value" || operandKind === "regex").map(({ name }) => name),
];

function trimmedAs(kind: NameKind): Check {
  return (text) => describeTypo(text.trim(), kind);
}

const [glob, name, path, value] = [trimmedAs("glob"), trimmedAs("name"), trimmedAs("path"), trimmedAs("value")];
const domain: Check = (text) => describeTypo(text.replace(/^[\s@.]+/, "").trimEnd(), "domain");

/** The schema refuses a second `**` in a list of paths, but must accept it in a stored exposure rule's single path. */
const param: Check = (text, context) =>
  path(text, context) ?? (text.split("**").length > 2 ? `${describeValue(text)} may have only one **` : undefined);

/** `Acme, Inc.` is one value, but `public, internal` is two. So is `a,b` when the list has no other item. */
const listedValue: Check = (text, context) => {
  const parts = text.split(itemsIn(context.value).length === 1 ? /[,;] ?/ : /[,;] /);
  if (parts.length === 1 || !parts.every((part) => /^[a-z#][a-z\d_#@./-]*$/.test(part))) return value(text, context);
  return `${describeValue(text)} is read as one value (if it is one, use equals or not_equals)${likelyMeaning(parts)}`;
};

/** Tags are case-sensitive, so a rule for `ssn` would never fire. */
const testedTag: Check = (text, context) => {
  const tag = text.trim();
  const spellings = context.producedTags.get(tag.toLowerCase());
  if (!spellings || spellings.includes(tag)) return name(text, context);
  return `nothing produces the tag ${describeValue(tag)}, as tags are case-sensitive${likelyMeaning(spellings.slice(0, 1))}`;
};

const regex: Check = (text) => {
  if (text.includes("\b")) return "holds a backspace, which is what \\b means in double quotes: write \\\\b";
  if (/\S\n$/.test(text))
    return "ends with a line break, as a YAML block does: write |- for the block, or \\n to match one";
  const invisible = invisibleCharacterIn(text);
  return invisible && `holds ${invisible}: remove it, or write it as \\x{...} to match it`;
};

const OPERAND_CHECKS = { value, values: listedValue, regex, domains: domain };

const CHECKS = new Map<string, Check>(
  Object.entries({
    tools: glob,
    source_tools: glob,
    routes: name,
    servers: name,
    agents: name,
    safe_alternatives: name,
    tags: (text: string, context: Context) => (context.path.at(-1) === "source" ? testedTag : name)(text, context),
    labels: name,
    reference_labels: name,
    kind: name,
    resource_kind: name,
    // A rule's action is one of a fixed few, which the schema checks.
    action: (text: string, context: Context) => (context.path[0] === "references" ? name(text, context) : undefined),
    param,
    result: path,
    field: path,
    fields: path,
    trusted_domains: domain,
    ...Object.fromEntries(OPERATORS.map(({ name, operandKind }) => [name, OPERAND_CHECKS[operandKind]])),
  }),
);

function* checkItems(check: Check, at: Path, context: Context): Problems {
  const isSingle = typeof context.value === "string" && SINGLE_VALUED.includes(String(at.at(-1)));
  for (const [index, item] of itemsIn(context.value).entries()) {
    const message = typeof item === "string" ? check(item, context) : undefined;
    if (message) yield { path: isSingle ? at : [...at, index], message };
  }
}

function* checkSection(section: unknown, path: Path, producedTags: Context["producedTags"]): Problems {
  if (!isRecord(section) || path.length > PATH_STEPS_MAX) return;
  for (const [field, value] of Object.entries(section)) {
    const check = CHECKS.get(field);
    if (check) yield* checkItems(check, [...path, field], { path, value, producedTags });
    if (["source", "destination", "unmatched_tools"].includes(field))
      yield* checkSection(value, [...path, field], producedTags);
    if (!LISTS_OF_SECTIONS.includes(field)) continue;
    for (const [inner, at] of sectionsIn(value, [...path, field], LIMITS.rulesMax)) {
      yield* checkSection(inner, at, producedTags);
    }
  }
}

/** Any word can name a tag, so the schema cannot tell when a field of the policy has been indented in among them. */
function* checkTags(policy: Fields, producedTags: Context["producedTags"]): Problems {
  for (const field of ["tag_classifications", "tag_patterns"]) {
    for (const [tag, value] of entriesIn(policy[field], LIMITS.classifiedTagsMax)) {
      const context = { path: [field], value, producedTags };
      const message = Object.hasOwn(policyJsonSchema.properties ?? {}, tag)
        ? `is read as a tag; is the policy's field ${describeValue(tag)} indented too far?`
        : testedTag(tag, context);
      if (message) yield { path: [field, tag], message };
      if (field === "tag_patterns") yield* checkItems(regex, [field, tag], context);
    }
  }
}

export function* findTypos(policy: unknown): Problems {
  if (!isRecord(policy)) return;
  const tags = new Set([
    ...DETECTED_TAGS,
    ...entriesIn(policy.tag_patterns, LIMITS.patternTagsMax).map(([tag]) => tag),
    ...sectionsIn(policy.resources, [], LIMITS.resourcesMax).flatMap(([entry]) => itemsIn(entry.tags)),
    ...(isRecord(policy.unmatched_tools) ? itemsIn(policy.unmatched_tools.tags) : []),
  ]);
  const spellings = [...tags].flatMap((tag) => (typeof tag === "string" ? tag.trim() : []));
  const producedTags = indexBy(spellings, (tag) => [tag.toLowerCase()]);
  yield* checkTags(policy, producedTags);
  for (const field of ["apps", "stores"]) {
    for (const [name, entry] of entriesIn(policy[field], LIMITS.appsMax)) {
      yield* checkSection(entry, [field, name], producedTags);
    }
  }
  yield* checkSection(policy, [], producedTags);
}
