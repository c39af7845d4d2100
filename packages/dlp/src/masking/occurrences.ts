/** Finds where values occur in the raw text of an output. It decodes the same layers as the scan does. */
import { matchFrom, type Range } from "../matches.ts";
import { base64Runs, decodeBackslashes, decodeLayers, LAYERS_MAX } from "../read/encodings.ts";
import { embeddedLiterals, parseLiteral, type Scalar, scalarsOf } from "../read/literal.ts";
import { OffsetMap } from "../read/offset-map.ts";
import { plainText, withoutLineNumbers } from "../read/terminal.ts";
import type { ValueMatch, ValueSearch } from "./value-search.ts";

/**
 * A range to replace. Where it is a number, `quote` is what must go on each side of the placeholder, escaped for that
 * layer.
 */
export type Occurrence = ValueMatch & { quote?: string };

const END_OF_WORD = /\s/g;
const END_OF_ATTRIBUTE = /["\n]/g;
const JSON_WORD = /^(?:-?\d+(?:\.\d+)?(?:e[+-]?\d+)?|true|false|null|none)$/i;

/** Returns the occurrences of the searched values in order, with those that overlap merged. */
export function findOccurrences(json: string, search: ValueSearch): Occurrence[] {
  const occurrences: Occurrence[] = [];
  for (const scalar of scalarsOf(json, 0)) addAll(occurrences, inScalar(json, scalar, search, 0));
  return mergeOverlapping(occurrences);
}

function inScalar(text: string, scalar: Scalar, search: ValueSearch, layer: number): Occurrence[] {
  const written = text.slice(scalar.start, scalar.end);
  if (scalar.quote === undefined) {
    const occurrences = inText(written, search, layer);
    return occurrences.length > 0 ? [wholeScalar(text, scalar, tagsOf(occurrences))] : [];
  }
  const offsets = new OffsetMap();
  const body = written.includes("\\") ? decodeBackslashes(written, offsets) : written;
  const escaped = scalar.quote === '"' ? /["\\]/g : /\\/g;
  const occurrences = mapToSource(inText(body, search, layer), offsets, (quote) => quote.replace(escaped, "\\$&"));
  return shift(occurrences, scalar.start);
}

function wholeScalar(text: string, { start, end, quote }: Scalar, tags: readonly string[]): Occurrence {
  return quote === undefined && JSON_WORD.test(text.slice(start, end))
    ? { start, end, tags, quote: '"' }
    : { start, end, tags };
}

function inText(written: string, search: ValueSearch, layer: number): Occurrence[] {
  const offsets = new OffsetMap();
  const plain = plainText(written, offsets);
  const text = withoutLineNumbers(plain, offsets);
  const occurrences = mapToSource(layer >= LAYERS_MAX ? search.hits(text) : inMixed(text, search, layer), offsets);
  // A tenant's pattern may have matched the escape sequences or line numbers that were just removed.
  if (text !== written) addAll(occurrences, search.hits(written));
  return mergeOverlapping(occurrences);
}

/** Reads a text as literals with prose between them. */
function inMixed(text: string, search: ValueSearch, layer: number): Occurrence[] {
  const literals = literalsIn(text);
  if (literals.length === 0) return inProse(text, search, layer);
  const occurrences: Occurrence[] = [];
  const scalars: Scalar[] = [];
  let proseStart = 0;
  let wordEnd = 0;
  for (const { start, end } of literals) {
    for (const occurrence of shift(inProse(text.slice(proseStart, start), search, layer), proseStart)) {
      // Brackets and quotes in a password can pass for a literal, which hid the rest of it from the detectors.
      if (occurrence.end === start && occurrence.tags.includes("secret")) {
        if (wordEnd < start) wordEnd = matchFrom(END_OF_WORD, text, start)?.index ?? text.length;
        occurrence.end = wordEnd;
      }
      occurrences.push(occurrence);
    }
    for (const scalar of scalarsOf(text, start)) {
      scalars.push(scalar);
      addAll(occurrences, inScalar(text, scalar, search, layer + 1));
    }
    proseStart = end;
  }
  addAll(occurrences, shift(inProse(text.slice(proseStart), search, layer), proseStart));
  addAll(occurrences, acrossPieces(text, mergeOverlapping(search.hits(text)), occurrences, literals, scalars));
  return occurrences;
}

/** The scan reads a list that starts with a number as prose, but it must stay well formed too. */
function literalsIn(text: string): Range[] {
  const list = /^\s*\[/.test(text) ? parseLiteral(text, 0) : undefined;
  if (list?.value !== undefined && text.slice(list.end).trim() === "") return [{ start: 0, end: list.end }];
  return Array.from(embeddedLiterals(text), ({ start, end }) => ({ start, end }));
}

/**
 * Handles the values that span several pieces of a text. One that starts in prose only seems to contain a literal, and
 * is replaced whole. For one that starts inside a literal, the scalars that it overlaps are replaced.
 */
function acrossPieces(
  text: string,
  hits: ValueMatch[],
  known: Occurrence[],
  literals: Range[],
  scalars: Scalar[],
): Occurrence[] {
  const knownStarts = new Set(known.map(({ start }) => start));
  const occurrences: Occurrence[] = [];
  let [literal, scalar] = [0, 0];
  for (const hit of hits) {
    while ((literals[literal]?.end ?? Infinity) <= hit.start) literal++;
    while ((scalars[scalar]?.end ?? Infinity) <= hit.start) scalar++;
    if (hit.start <= (literals[literal]?.start ?? Infinity)) occurrences.push(hit);
    else if (!knownStarts.has(hit.start)) {
      for (let index = scalar, next = scalars[index]; next && next.start < hit.end; next = scalars[++index]) {
        if (next.start < next.end) occurrences.push(wholeScalar(text, next, hit.tags));
      }
    }
  }
  return occurrences;
}

function inProse(text: string, search: ValueSearch, layer: number): Occurrence[] {
  const occurrences: Occurrence[] = search.hits(text);
  const offsets = new OffsetMap();
  const { decoded, layers } = decodeLayers(text, LAYERS_MAX - layer, offsets);
  if (layers > 0) {
    const inner = mapToSource(inText(decoded, search, layer + layers), offsets, quoteWriter(text));
    addAll(occurrences, toEndOfAttribute(text, inner));
  } else {
    for (const run of base64Runs(text)) {
      const inner = inText(run.decoded, search, layer + 1);
      if (inner.length > 0) occurrences.push({ start: run.start, end: run.end, tags: tagsOf(inner) });
    }
  }
  return occurrences;
}

/** Extends a secret to the end of its HTML attribute, since a decoded `&quot;` in a password looks like that end. */
function toEndOfAttribute(text: string, occurrences: Occurrence[]): Occurrence[] {
  for (const occurrence of occurrences) {
    if (text[occurrence.start - 1] !== '"' || text[occurrence.end] !== "&" || !occurrence.tags.includes("secret"))
      continue;
    occurrence.end = matchFrom(END_OF_ATTRIBUTE, text, occurrence.end)?.index ?? text.length;
  }
  return occurrences;
}

/** Returns a function that escapes a quote in the way that an encoded text escapes its own. */
function quoteWriter(text: string): (quote: string) => string {
  let written: string | undefined;
  return (quote) => {
    written ??= /\\{1,64}"|%(?:25){0,8}22|&(?:amp;){0,8}(?:quot|#34|#x22);/i.exec(text)?.[0] ?? '"';
    if (written.startsWith("\\")) return quote.replace(/["\\]/g, (char) => written?.slice(0, -1) + char);
    return quote.replaceAll('"', written);
  };
}

function mapToSource(
  occurrences: Occurrence[],
  offsets: OffsetMap,
  writeQuote = (quote: string) => quote,
): Occurrence[] {
  for (const occurrence of occurrences) {
    Object.assign(occurrence, offsets.sourceOf(occurrence));
    if (occurrence.quote !== undefined) occurrence.quote = writeQuote(occurrence.quote);
  }
  return occurrences;
}

function shift(occurrences: Occurrence[], offset: number): Occurrence[] {
  for (const occurrence of occurrences) {
    occurrence.start += offset;
    occurrence.end += offset;
  }
  return occurrences;
}

/** Sorts the occurrences and merges those that overlap. Of two with the same range, the one with a quote is kept. */
function mergeOverlapping(occurrences: Occurrence[]): Occurrence[] {
  if (occurrences.length < 2) return occurrences;
  occurrences.sort((a, b) => a.start - b.start || b.end - a.end || (b.quote?.length ?? 0) - (a.quote?.length ?? 0));
  const result: Occurrence[] = [];
  for (const occurrence of occurrences) {
    const last = result.at(-1);
    if (last === undefined || occurrence.start >= last.end) result.push(occurrence);
    else {
      last.end = Math.max(last.end, occurrence.end);
      if (last.tags !== occurrence.tags) last.tags = tagsOf([last, occurrence]);
    }
  }
  return result;
}

function tagsOf(occurrences: readonly Occurrence[]): string[] {
  return [...new Set(occurrences.flatMap(({ tags }) => tags))];
}

/** Appends in a loop, because spreading a long list into `push` would overflow the stack. */
function addAll(occurrences: Occurrence[], more: readonly Occurrence[]): void {
  for (const occurrence of more) occurrences.push(occurrence);
}
