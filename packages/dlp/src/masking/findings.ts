/**
 * Masks the findings of some tags in a tool's output. One pass finds the values, and a second finds all their
 * occurrences, so a value is also masked where nothing around it says what it is.
 */
import { PLACEHOLDER } from "../detect/placeholder.ts";
import type { FoundValue } from "../findings.ts";
import { findValues, scan, type TagPattern } from "../scan.ts";
import { findOccurrences, type Occurrence } from "./occurrences.ts";
import { ValueSearch } from "./value-search.ts";

export type MaskedFindings = {
  json: string;
  /** For each tag that was masked, the number of occurrences. All the lines of a private key count as one. */
  counts: Record<string, number>;
};

/**
 * Replaces the values of `tags` in `json`, which is the output's JSON text. A tag that cannot be masked completely is
 * left as it is, so the caller must scan the result. If that scan lacks a tag, none of the tag's values is left.
 */
export async function maskFindings(
  json: string,
  tags: readonly string[],
  patterns: readonly TagPattern[],
): Promise<MaskedFindings> {
  const found = await findValues(json, patterns);
  const masked = new Set(tags.filter((tag) => found.has(tag)));
  const failed = new Set<string>();
  const unchanged = { json, counts: {} };

  while (masked.size > 0) {
    const search = new ValueSearch([...found].filter(([tag]) => masked.has(tag)));
    const occurrences = findOccurrences(json, search);
    const unlocated = search.unlocatedTags();
    for (const tag of unlocated) {
      masked.delete(tag);
      failed.add(tag);
    }
    if (unlocated.size > 0) continue;

    const result = { json: replaceOccurrences(json, occurrences), counts: countsOf(occurrences, masked, found) };
    // Masking one tag can remove the field name or a part of another tag's value. The rest of that value must then be
    // masked too.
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

/**
 * Whether masking the SSNs masks all of `PII`. Each SSN is also a value of `PII`, so equal counts mean that it has no
 * others.
 */
function isCoveredBySsns(tag: string, masked: ReadonlySet<string>, found: Found): boolean {
  return tag === "PII" && masked.has("SSN") && found.get("PII")?.length === found.get("SSN")?.length;
}

function replaceOccurrences(json: string, occurrences: readonly Occurrence[]): string {
  const pieces: string[] = [];
  let kept = 0;
  for (const { start, end, quote = "" } of occurrences) {
    pieces.push(json.slice(kept, start), quote, PLACEHOLDER, quote);
    kept = end;
  }
  return pieces.join("") + json.slice(kept);
}

function countsOf(
  occurrences: readonly Occurrence[],
  masked: ReadonlySet<string>,
  found: Found,
): Record<string, number> {
  const counts = new Map<string, number>();
  for (const { tags } of occurrences) for (const tag of tags) counts.set(tag, (counts.get(tag) ?? 0) + 1);
  // A value that occurs only inside a longer value of another tag has no occurrence of its own, and counts once.
  const tags = [...masked].filter((tag) => found.get(tag)?.length);
  return Object.fromEntries(tags.map((tag) => [tag, counts.get(tag) ?? 1]));
}
