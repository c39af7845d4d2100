/**
 * Finds typos that show only in how YAML is laid out. A list without its dashes, for example, is read as one string,
 * and after parsing it looks like a name with a space. The policy's validator finds the typos that survive parsing.
 */
import { type Document, isCollection, isPair, isScalar, isSeq, type Scalar, visit } from "yaml";

export type LayoutTypo = { readonly scalar: Scalar; readonly message: string };

function wordSet(words: string): ReadonlySet<unknown> {
  return new Set(words.split(/\s+/));
}

/**
 * The sections that are checked: those of a policy, a pack, a sink's filter and a policy test. Others are free-form.
 */
const SECTIONS =
  wordSet(`description apps unmatched_tools resources stores trusted_domains trusted_fields exposure_rules
  rules references tag_classifications tag_patterns filter init`);
const PROSE = wordSet("description message");
const NAMES = wordSet(`tools source_tools routes servers apps agents safe_alternatives tags mask_tags labels
  reference_labels param result field fields domain_in domain_not_in trusted_domains classifications exposure from not_from
  kinds actions rules domain pack`);
/** The operators that compare with literal values. */
export const VALUE_FIELDS = wordSet("equals not_equals in not_in");
const FIELD_IN_PROSE =
  /^\s*(?:- )?(id|enabled|mode|action|classification|untrusted|mask_values|mask_tags|exposure|default_exposure|min_approvals|tools|source_tools|routes|apps|tags|source|destination|after|when|unless|rules|exposure_rules|resources|unmatched_tools):(?:\s*$| +(?:\S+\s*$|[[{]))/m;

const IN_QUOTES = "if it is meant as written, put it in quotes";
const LIST_MARKER = /^[\p{Pd}•]+\s*/u;

function listOf(items: readonly string[]): string {
  const shown = items.flatMap((item) => item.trim() || []).map((item) => JSON.stringify(item));
  return `[${shown.join(", ")}]`;
}

function isQuoted({ type }: Scalar): boolean {
  return type === "QUOTE_DOUBLE" || type === "QUOTE_SINGLE";
}

function isBlock({ type }: Scalar): boolean {
  return type === "BLOCK_FOLDED" || type === "BLOCK_LITERAL";
}

/** The lines of a scalar as they were typed, without the `|` or `>` that opens a block. */
function linesOf(scalar: Scalar, text: string): string[] {
  const lines = text.slice(scalar.range?.[0], scalar.range?.[1]).split("\n");
  return lines.slice(isBlock(scalar) ? 1 : 0).flatMap((line) => line.trim() || []);
}

function startsItsLine(scalar: Scalar, text: string): boolean {
  const start = scalar.range?.[0] ?? 0;
  return text.slice(text.lastIndexOf("\n", start) + 1, start).trim() === "";
}

function joinedLines(lines: readonly string[]): string {
  const meant = listOf(lines.map((line) => line.replace(LIST_MARKER, "")));
  return `these lines are read as one entry: start each with a dash and a space, at the same depth; did you mean the list ${meant}?`;
}

function typoInName(value: string, lines: readonly string[]): string | undefined {
  if (lines.length > 1) return joinedLines(lines);
  // The validator explains a name that has other signs in it better.
  if (!/^\p{L}[^\s,;|#]*( +[\p{L}*][^\s,;|#]*)+$/u.test(value)) return undefined;
  return `'${value}' is read as one name (${IN_QUOTES}); did you mean the list ${listOf(value.split(" "))}?`;
}

function typoInValue(value: string, field: unknown): string | undefined {
  if (/\S# /.test(value)) return `the comment is read as part of the value: put a space before #, or ${IN_QUOTES}`;
  if (!VALUE_FIELDS.has(field) || !/[,;] /.test(value)) return undefined;
  const list = listOf(value.split(/[,;] /));
  const meant = field === "equals" ? `in: ${list}` : field === "not_equals" ? `not_in: ${list}` : `the list ${list}`;
  return `'${value}' is read as one value (${IN_QUOTES}); did you mean ${meant}?`;
}

function typoInScalar(scalar: Scalar, keys: readonly unknown[], parent: unknown, text: string): string | undefined {
  const [field, lines] = [keys.at(-1), linesOf(scalar, text)];
  // The user chooses the name of a tag or a setting, so it says nothing about the value.
  const isOwnName = keys[0] === "tag_patterns" || keys[1] === "set";
  if (PROSE.has(field) && !isOwnName) {
    const swallowed = isBlock(scalar) && FIELD_IN_PROSE.exec(lines.join("\n"))?.[1];
    return swallowed ? `'${swallowed}:' is indented so far that it is part of this text; ${IN_QUOTES}` : undefined;
  }
  if (scalar.value === null && lines.length === 0) {
    if (keys.length === 1 && !isSeq(parent)) return undefined;
    return "it has no value: give it one, indent what belongs under it, or remove it (# starts a comment)";
  }
  if (typeof scalar.value !== "string") return undefined;
  if (NAMES.has(field) && !isOwnName) return typoInName(scalar.value.trim(), lines);
  // A long value or regex may be folded over several lines, but it then starts beside its key or its dash.
  const isListLike =
    lines.slice(1).some((line) => LIST_MARKER.test(line)) ||
    (isBlock(scalar) ? VALUE_FIELDS.has(field) : startsItsLine(scalar, text) || (isCollection(parent) && parent.flow));
  return lines.length > 1 && isListLike ? joinedLines(lines) : typoInValue(scalar.value, field);
}

/** Returns the first typo in a document's layout. `text` is what the document was parsed from. */
export function findLayoutTypo(document: Document, text: string): LayoutTypo | undefined {
  let found: LayoutTypo | undefined;
  visit(document, {
    Scalar(role, scalar, path) {
      const keys = path.filter(isPair).map(({ key }) => (isScalar(key) ? key.value : undefined));
      if (role === "key" || isQuoted(scalar) || !SECTIONS.has(keys[0])) return undefined;
      const typo = typoInScalar(scalar, keys, path.at(-1), text);
      if (typo) found = { scalar, message: `${keys.at(-1)}: ${typo}` };
      return found && visit.BREAK;
    },
  });
  return found;
}

/** Quotes every value that could be mistaken for one of these typos. Call it before writing a policy as YAML. */
export function quoteAmbiguousText(document: Document): void {
  visit(document, {
    Scalar(role, scalar, path) {
      if (role === "key" || isQuoted(scalar) || typeof scalar.value !== "string") return;
      const key = path.findLast(isPair)?.key;
      const isProse = isScalar(key) && PROSE.has(key.value);
      if ((isProse ? FIELD_IN_PROSE : /\s/).test(scalar.value)) scalar.type = "QUOTE_DOUBLE";
    },
  });
}
