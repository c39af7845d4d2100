/** Guesses which values in a call's arguments some other policy might look up, so that an export can carry them. */

import { CallReader, parseValuePath } from "../arguments/call-reader.ts";
import type { ExtractorName } from "../arguments/extractor-names.ts";
import type { JsonObject } from "../arguments/json.ts";
import { namesIn } from "../provenance/item-names.ts";
import { valuesIn } from "../provenance/values.ts";

const LIKELY_VIEWS = [undefined, "links", "paths"] as const;
/** A longer value is prose, which a policy seldom asks about as a whole. */
const LIKELY_CHARS_MAX = 512;

function likelyValues(args: JsonObject, extractors: readonly (ExtractorName | undefined)[]): string[] {
  const reader = new CallReader({ arguments: () => args });
  const read = extractors.map((extractor) => reader.read(parseValuePath("param", "*", extractor)));
  const texts = new Set(read.flatMap(({ texts, keysWithAddresses }) => [...texts, ...keysWithAddresses]));
  return [...texts].filter((text) => text.length <= LIKELY_CHARS_MAX).sort((a, b) => a.length - b.length);
}

/** The terms that another policy might trace, those of the shortest values first. */
export function* likelyTerms(args: JsonObject): Generator<string> {
  for (const text of likelyValues(args, LIKELY_VIEWS))
    for (const { terms } of valuesIn(text, "addresses")) yield* terms;
  for (const host of likelyValues(args, ["hosts"])) for (const { terms } of valuesIn(host, "hosts")) yield* terms;
}

/** The items that another policy's stores might name, with their folders, shortest first. */
export function* likelyNames(args: JsonObject): Generator<string> {
  for (const name of likelyValues(args, [undefined, "paths"])) {
    const names: string[] = [];
    namesIn({ entryDigest: "", param: ["name"] }, new CallReader({ arguments: () => ({ name }) }), (each) =>
      names.push(each),
    );
    yield* names;
  }
}
