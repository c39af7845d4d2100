/** Finds where values stand in an output as it was written. It peels the same layers as the scan's reader does. */
import { matchFrom, type Range } from "../matches.ts";
import { base64Runs, decodeBackslashes, decodeLayers, LAYERS_MAX } from "../read/encodings.ts";
import { embeddedLiterals, parseLiteral, type Scalar, scalarsOf } from "../read/literal.ts";
import { plainText, withoutLineNumbers } from "../read/terminal.ts";
import { Trace } from "../read/trace.ts";
import type { Hit, ValueSearch } from "./value-search.ts";

/** `quote` is what must stand on each side of the placeholder where it replaces a number, as that layer writes it. */
export type Place = Hit & { quote?: string };

const END_OF_WORD = /\s/g;
const END_OF_ATTRIBUTE = /["\n]/g;
const JSON_WORD = /^(?:-?\d+(?:\.\d+)?(?:e[+-]?\d+)?|true|false|null|none)$/i;

/** Gives the places in order, with those that overlap joined. */
export function placesIn(json: string, search: ValueSearch): Place[] {
  const places: Place[] = [];
  for (const scalar of scalarsOf(json, 0)) addAll(places, inScalar(json, scalar, search, 0));
  return joined(places);
}

function inScalar(text: string, scalar: Scalar, search: ValueSearch, layer: number): Place[] {
  const written = text.slice(scalar.start, scalar.end);
  if (scalar.quote === undefined) {
    const places = inText(written, search, layer);
    return places.length > 0 ? [wholeScalar(text, scalar, tagsOf(places))] : [];
  }
  const trace = new Trace();
  const body = written.includes("\\") ? decodeBackslashes(written, trace) : written;
  const escaped = scalar.quote === '"' ? /["\\]/g : /\\/g;
  const places = traced(inText(body, search, layer), trace, (quote) => quote.replace(escaped, "\\$&"));
  return shifted(places, scalar.start);
}

function wholeScalar(text: string, { start, end, quote }: Scalar, tags: readonly string[]): Place {
  return quote === undefined && JSON_WORD.test(text.slice(start, end))
    ? { start, end, tags, quote: '"' }
    : { start, end, tags };
}

function inText(written: string, search: ValueSearch, layer: number): Place[] {
  const trace = new Trace();
  const plain = plainText(written, trace);
  const text = withoutLineNumbers(plain, trace);
  const places = traced(layer >= LAYERS_MAX ? search.hits(text) : inMixed(text, search, layer), trace);
  // A tenant's pattern may have matched what was just taken out.
  if (text !== written) addAll(places, search.hits(written));
  return joined(places);
}

/** Reads a text as literals with prose between them. */
function inMixed(text: string, search: ValueSearch, layer: number): Place[] {
  const literals = literalsIn(text);
  if (literals.length === 0) return inProse(text, search, layer);
  const places: Place[] = [];
  const scalars: Scalar[] = [];
  let proseStart = 0;
  let wordEnd = 0;
  for (const { start, end } of literals) {
    for (const place of shifted(inProse(text.slice(proseStart, start), search, layer), proseStart)) {
      // Brackets and quotes in a password can pass for a literal, which hid the rest of it from the detectors.
      if (place.end === start && place.tags.includes("secret")) {
        if (wordEnd < start) wordEnd = matchFrom(END_OF_WORD, text, start)?.index ?? text.length;
        place.end = wordEnd;
      }
      places.push(place);
    }
    for (const scalar of scalarsOf(text, start)) {
      scalars.push(scalar);
      addAll(places, inScalar(text, scalar, search, layer + 1));
    }
    proseStart = end;
  }
  addAll(places, shifted(inProse(text.slice(proseStart), search, layer), proseStart));
  addAll(places, acrossPieces(text, joined(search.hits(text)), places, literals, scalars));
  return places;
}

/** The scan reads a list that starts with a number as prose, but it must stay well formed too. */
function literalsIn(text: string): Range[] {
  const list = /^\s*\[/.test(text) ? parseLiteral(text, 0) : undefined;
  if (list?.value !== undefined && text.slice(list.end).trim() === "") return [{ start: 0, end: list.end }];
  return Array.from(embeddedLiterals(text), ({ start, end }) => ({ start, end }));
}

/**
 * A value may span several pieces of a text. One that starts in prose only looks as if it held a literal, and goes as
 * it stands. One that starts inside a literal takes the scalars that it touches.
 */
function acrossPieces(text: string, hits: Hit[], known: Place[], literals: Range[], scalars: Scalar[]): Place[] {
  const knownStarts = new Set(known.map(({ start }) => start));
  const places: Place[] = [];
  let [literal, scalar] = [0, 0];
  for (const hit of hits) {
    while ((literals[literal]?.end ?? Infinity) <= hit.start) literal++;
    while ((scalars[scalar]?.end ?? Infinity) <= hit.start) scalar++;
    if (hit.start <= (literals[literal]?.start ?? Infinity)) places.push(hit);
    else if (!knownStarts.has(hit.start)) {
      for (let index = scalar, next = scalars[index]; next && next.start < hit.end; next = scalars[++index]) {
        if (next.start < next.end) places.push(wholeScalar(text, next, hit.tags));
      }
    }
  }
  return places;
}

function inProse(text: string, search: ValueSearch, layer: number): Place[] {
  const places: Place[] = search.hits(text);
  const trace = new Trace();
  const { decoded, layers } = decodeLayers(text, LAYERS_MAX - layer, trace);
  if (layers > 0) {
    const inner = traced(inText(decoded, search, layer + layers), trace, quoteWriter(text));
    addAll(places, toEndOfAttribute(text, inner));
  } else {
    for (const run of base64Runs(text)) {
      const inner = inText(run.decoded, search, layer + 1);
      if (inner.length > 0) places.push({ start: run.start, end: run.end, tags: tagsOf(inner) });
    }
  }
  return places;
}

/** Once it is decoded, a `&quot;` in a password looks like the end of the attribute that holds it. */
function toEndOfAttribute(text: string, places: Place[]): Place[] {
  for (const place of places) {
    if (text[place.start - 1] !== '"' || text[place.end] !== "&" || !place.tags.includes("secret")) continue;
    place.end = matchFrom(END_OF_ATTRIBUTE, text, place.end)?.index ?? text.length;
  }
  return places;
}

/** Writes a quote the way that an encoded text writes its own. */
function quoteWriter(text: string): (quote: string) => string {
  let written: string | undefined;
  return (quote) => {
    written ??= /\\{1,64}"|%(?:25){0,8}22|&(?:amp;){0,8}(?:quot|#34|#x22);/i.exec(text)?.[0] ?? '"';
    if (written.startsWith("\\")) return quote.replace(/["\\]/g, (char) => written?.slice(0, -1) + char);
    return quote.replaceAll('"', written);
  };
}

function traced(places: Place[], trace: Trace, writeQuote = (quote: string) => quote): Place[] {
  for (const place of places) {
    Object.assign(place, trace.sourceOf(place));
    if (place.quote !== undefined) place.quote = writeQuote(place.quote);
  }
  return places;
}

function shifted(places: Place[], offset: number): Place[] {
  for (const place of places) {
    place.start += offset;
    place.end += offset;
  }
  return places;
}

/** Of places with the same range, the one with a quote comes first and so is kept. */
function joined(places: Place[]): Place[] {
  if (places.length < 2) return places;
  places.sort((a, b) => a.start - b.start || b.end - a.end || (b.quote?.length ?? 0) - (a.quote?.length ?? 0));
  const result: Place[] = [];
  for (const place of places) {
    const last = result.at(-1);
    if (last === undefined || place.start >= last.end) result.push(place);
    else {
      last.end = Math.max(last.end, place.end);
      if (last.tags !== place.tags) last.tags = tagsOf([last, place]);
    }
  }
  return result;
}

function tagsOf(places: readonly Place[]): string[] {
  return [...new Set(places.flatMap(({ tags }) => tags))];
}

/** Spreading a long list into `push` would overflow the stack. */
function addAll(places: Place[], more: readonly Place[]): void {
  for (const place of more) places.push(place);
}
