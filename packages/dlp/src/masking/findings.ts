/**
 * Replaces the findings of some tags in a tool's output. One pass finds the values, and a second finds every place
 * where they stand, so a value goes also where nothing around it says what it is.
 */
import type { FoundValue } from "../findings.ts";
import { findValues, scan, type TagPattern } from "../scan.ts";
import { type Place, placesIn } from "./places.ts";
import { ValueSearch } from "./value-search.ts";

export type MaskedFindings = {
  json: string;
  /** For each tag that was masked, the number of places. All the lines of a private key are one place. */
  counts: Record<string, number>;
};

/**
 * `json` is the output's JSON text, as `scan` takes it. A tag that cannot be masked whole is left as it is, so the caller
 * must scan the result. A tag that a scan of the result lacks has none of its values left in it.
 */
export async function maskFindings(
  json: string,
  tags: readonly string[],
  patterns: readonly TagPattern[],
  placeholder: string,
): Promise<MaskedFindings> {
  const found = await findValues(json, patterns);
  const masked = new Set(tags.filter((tag) => found.has(tag)));
  const failed = new Set<string>();
  const unchanged = { json, counts: {} };

  while (masked.size > 0) {
    const search = new ValueSearch([...found].filter(([tag]) => masked.has(tag)));
    const places = placesIn(json, search);
    const unlocated = search.unlocatedTags();
    for (const tag of unlocated) {
      masked.delete(tag);
      failed.add(tag);
    }
    if (unlocated.size > 0) continue;

    const result = { json: replaced(json, places, placeholder), counts: countsOf(places, masked, found) };
    // Masking one tag can take away the label or a part of another's value. Then the rest of that must go too.
    const others = [...found.keys()].filter((tag) => !masked.has(tag) && !isCoveredBySsns(tag, masked, found));
    const remaining = others.length > 0 ? await scan(result.json, patterns) : [];
    const hidden = others.filter((tag) => !remaining.includes(tag));
    if (hidden.length === 0) return result;
    if (hidden.some((tag) => failed.has(tag))) return unchanged;
    for (const tag of hidden) masked.add(tag);
  }
  return unchanged;
}

type Found = ReadonlyMap<string, readonly FoundValue[]>;

/** Each SSN is a value of `PII` too, so with equal numbers there is no other. */
function isCoveredBySsns(tag: string, masked: ReadonlySet<string>, found: Found): boolean {
  return tag === "PII" && masked.has("SSN") && found.get("PII")?.length === found.get("SSN")?.length;
}

function replaced(json: string, places: readonly Place[], placeholder: string): string {
  const pieces: string[] = [];
  let kept = 0;
  for (const { start, end, quote = "" } of places) {
    pieces.push(json.slice(kept, start), quote, placeholder, quote);
    kept = end;
  }
  return pieces.join("") + json.slice(kept);
}

function countsOf(places: readonly Place[], masked: ReadonlySet<string>, found: Found): Record<string, number> {
  const counts = new Map<string, number>();
  for (const { tags } of places) for (const tag of tags) counts.set(tag, (counts.get(tag) ?? 0) + 1);
  // A value that stands only inside a longer one of another tag has no place of its own.
  const tags = [...masked].filter((tag) => found.get(tag)?.length);
  return Object.fromEntries(tags.map((tag) => [tag, counts.get(tag) ?? 1]));
}
