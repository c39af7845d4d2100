/** Helpers for searching text without the allocations that would slow a scan of many megabytes. */

/** A range of a text. `end` is exclusive. */
export type Range = { start: number; end: number };

/**
 * The next match of a global regex at or after `from`. `matchAll` copies its regex on every call, which costs more
 * than the search itself when an output contains a million short values.
 */
export function matchFrom(regex: RegExp, text: string, from: number): RegExpExecArray | null {
  regex.lastIndex = from;
  return regex.exec(text);
}

/** Whether any match of a global regex, which must not match the empty string, passes `accept`. */
export function someMatch(regex: RegExp, text: string, accept: (match: RegExpExecArray) => boolean): boolean {
  for (let match = matchFrom(regex, text, 0); match; match = matchFrom(regex, text, endOf(match))) {
    if (accept(match)) return true;
  }
  return false;
}

export function eachMatch(regex: RegExp, text: string, visit: (match: RegExpExecArray) => void): void {
  for (let match = matchFrom(regex, text, 0); match; match = matchFrom(regex, text, endOf(match))) visit(match);
}

export function endOf(match: RegExpExecArray): number {
  return match.index + match[0].length;
}

export function textBefore(text: string, index: number, chars: number): string {
  return text.slice(Math.max(0, index - chars), index);
}

/** One regex from several alternatives, so that the text is passed over once. */
export function anyOf(flags: string, ...alternatives: RegExp[]): RegExp {
  return new RegExp(alternatives.map(({ source }) => source).join("|"), flags);
}

const WORD_CHARS = Uint8Array.from({ length: 0x530 }, (_, code) => +/[\p{L}\d]/u.test(String.fromCharCode(code)));

/** Whether a digit or a Latin, Greek or Cyrillic letter stands at `index`. Other scripts may join their words. */
export function isWordChar(text: string, index: number): boolean {
  return WORD_CHARS[text.charCodeAt(index)] === 1;
}

/** A lookup table, by character code, of the ASCII characters that are in a class. */
export function asciiTable(chars: RegExp): readonly boolean[] {
  return Array.from({ length: 128 }, (_, code) => chars.test(String.fromCharCode(code)));
}

/**
 * Makes a search for the next run of at least `charsMin` ASCII characters of a class. It looks backwards from where
 * such a run would end, and so skips most characters of ordinary text, which a regex cannot do.
 */
export function createRunSearch(chars: RegExp, charsMin: number): (text: string, from: number) => Range | undefined {
  const table = asciiTable(chars);
  const rest = new RegExp(`${chars.source}*`, "y");
  return (text, from) => {
    for (let start = from, known = from; start + charsMin <= text.length; ) {
      const end = start + charsMin;
      let first = end;
      while (first > known && isInTable(table, text.charCodeAt(first - 1))) first--;
      if (first === known) {
        rest.lastIndex = end;
        rest.test(text);
        return { start, end: rest.lastIndex };
      }
      start = first;
      known = end;
    }
    return undefined;
  };
}

function isInTable(chars: readonly boolean[], code: number): boolean {
  return code < 128 && chars[code] === true;
}
