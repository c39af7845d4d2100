/** Maps positions in a decoded text back to the raw text, which is where masking must replace a value. */

import type { Range } from "../matches.ts";

/** The replacements of one pass over a text, in order, each with its range in the result and in the source. */
type Pass = { result: Range; source: Range }[];

/** Records how a text is rewritten, so that a range of the result can be found again in the original. */
export class OffsetMap {
  readonly #passes: Pass[] = [];

  /** Works as `String.replace` does. The pattern must be global, and have no groups that capture. */
  replace(text: string, pattern: RegExp, replacer: (match: string) => string): string {
    const pass: Pass = [];
    let shift = 0;
    const rewritten = text.replace(pattern, (match: string, index: number) => {
      const replacement = replacer(match);
      if (replacement === match || (match.length === 1 && replacement.length === 1)) return replacement;
      pass.push({
        result: { start: index + shift, end: index + shift + replacement.length },
        source: { start: index, end: index + match.length },
      });
      shift += replacement.length - match.length;
      return replacement;
    });
    if (pass.length > 0) this.#passes.push(pass);
    return rewritten;
  }

  /** The smallest range of the original that contains all of a range of the result, and cuts no replaced piece in two. */
  sourceOf({ start, end }: Range): Range {
    return this.#passes.reduceRight(
      (range, pass) => ({ start: sourceOfChar(pass, range.start).start, end: sourceOfChar(pass, range.end - 1).end }),
      { start, end },
    );
  }
}

function sourceOfChar(pass: Pass, index: number): Range {
  let [low, high] = [0, pass.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((pass[middle]?.result.start ?? 0) <= index) low = middle + 1;
    else high = middle;
  }
  const last = pass[low - 1];
  if (last !== undefined && index < last.result.end) return last.source;
  const start = last === undefined ? index : index + last.source.end - last.result.end;
  return { start, end: start + 1 };
}

/** Replaces every match, and records that in the offset map if there is one. */
export function rewrite(
  text: string,
  pattern: RegExp,
  replacement: string | ((match: string) => string),
  offsets: OffsetMap | undefined,
): string {
  if (typeof replacement === "string") {
    return offsets ? offsets.replace(text, pattern, () => replacement) : text.replace(pattern, replacement);
  }
  return offsets ? offsets.replace(text, pattern, replacement) : text.replace(pattern, replacement);
}
