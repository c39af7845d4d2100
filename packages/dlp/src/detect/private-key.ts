/**
 * Finds private keys in PEM, OpenSSH, PGP and PuTTY form. Any prefix or suffix may stand on each line, and each line
 * may be a string of its own, so a key is read as the runs of base64 between its marks and not line by line.
 */
import { type Findings, type FoundValue, secretValue } from "../findings.ts";
import { anyOf, eachMatch, endOf, matchFrom, type Range } from "../matches.ts";
import { decodeLayers } from "../read/encodings.ts";
import { lineBefore } from "../read/line-prefix.ts";
import { plainText } from "../read/terminal.ts";
import { looksRandom } from "./randomness.ts";

const MAY_CONTAIN_KEY = /PRIVATE KEY|Private-Lines: |IBADANBgkqhkiG|IBAAKCA[QYg]EA|b3BlbnNzaC1rZXk/;
/** An RSA key in PKCS #8 or #1, and a key of OpenSSH, can be told by their first line when the marks are left out. */
const FIRST_LINE =
  /(?:MII[\w+/]{2}[AQgw]IBA(?:DANBgkqhkiG9w0BAQEFAAS|AKCA[QYg]EA)|b3BlbnNzaC1rZXktdjEA)[A-Za-z\d+/]{28}/;
/** The marks of certificates and public keys are read too, as they end what a key's header began. */
const MARK = anyOf("g", /(?:BEGIN|END) (?:[A-Z\d]{2,12} ){0,4}[A-Z]{3,12} ?-{4,5}/, /Private-(?:Lines: \d{1,3}|MAC:)/);
const KEY_HEADER = /^BEGIN .*PRIVATE KEY|^Private-Lines/;
const KEY_FOOTER = /^END .*PRIVATE KEY|^Private-MAC/;
const RUN = /=?[A-Za-z\d+/]+=*/g;
/** Only blanks, quotes and fields such as `Proc-Type: …` stand between a header and a body with no prefix. */
const NO_PREFIX = /^(?:\s{1,40}[A-Z][\w-]{2,20}: [^\n]{1,100}){0,4}[\s"',+>#]{0,80}$/;
/** How DER, OpenSSH's format and PGP's packets start. */
const START_OF_KEY = /^(?:M[C-I]|b3BlbnNzaC|lQ|xc)/;
const PLAIN_WORD = /^(?:[A-Z]?[a-z]+|\d{1,3})$/;
const LINE_CHARS_MIN = 20;
/** The length of the shortest mark and the shortest line together. */
const TEXT_CHARS_MIN = 36;
const FULL_LINE_CHARS_MIN = 60;
const PREFIX_CHARS_MAX = 500;
/** An encrypted key has three lines before its body. */
const HEAD_CHARS_MAX = 4 * PREFIX_CHARS_MAX;
const KEY_CHARS_MAX = 65_536;
const DECODINGS_MAX = 4;

type Run = Range & { text: string };

export function findPrivateKeys(written: string, findings: Findings): void {
  if (written.length < TEXT_CHARS_MIN || findings.isSettled("secret") || !MAY_CONTAIN_KEY.test(written)) return;
  let text = written;
  for (let layer = 0; layer < DECODINGS_MAX; layer++) text = decodeLayers(text, 1).decoded;
  text = plainText(text);

  let previous: RegExpExecArray | null = null;
  let mark: RegExpExecArray | null;
  do {
    const start: number = previous ? endOf(previous) : 0;
    mark = matchFrom(MARK, text, start);
    const end = mark?.index ?? text.length;
    const footerStart = mark && KEY_FOOTER.test(mark[0]) ? end : undefined;
    const header =
      previous && KEY_HEADER.test(previous[0]) ? { start: previous.index, end: start } : bareStart(text, start, end);
    const isKey = header !== undefined || footerStart !== undefined;
    const lines = isKey ? new KeyBody(text, header?.end ?? start, end, header?.start, footerStart).lines() : [];
    if (lines.length > 0 && findings.add("secret", () => valuesOf(lines))) return;
    previous = mark;
  } while (mark);
}

/** Where a key with no header starts, as a header of no length. */
function bareStart(text: string, start: number, end: number): Range | undefined {
  const index = text.slice(start, end).search(FIRST_LINE);
  return index < 0 ? undefined : { start: start + index, end: start + index };
}

function valuesOf(lines: readonly Run[]): FoundValue[] {
  return lines.map(({ text }, index) => (index === 0 ? secretValue(text) : { ...secretValue(text), role: "rest" }));
}

/** The text between two marks, of which at least one is a private key's. */
class KeyBody {
  readonly #text: string;
  readonly #start: number;
  readonly #end: number;
  readonly #hasHeader: boolean;
  readonly #hasFooter: boolean;
  /** The words that stand around the key's lines, without their digits, which change from line to line. */
  readonly #prefixWords = new Set<string>();
  readonly #isAddedInDiff: boolean;

  constructor(text: string, start: number, end: number, headerStart?: number, footerStart?: number) {
    this.#text = text;
    this.#start = start;
    this.#end = end;
    this.#hasHeader = headerStart !== undefined;
    this.#hasFooter = footerStart !== undefined;
    const markStart = headerStart ?? footerStart ?? 0;
    const prefix = lineBefore(text, markStart);
    this.#isAddedInDiff = /\+(?:-{4,5} ?)?$/.test(prefix);
    // With no header the key may be on its footer's line, and is then no prefix.
    if (this.#hasHeader || text[markStart - prefix.length - 1] === "\n") this.#notePrefix(prefix);
  }

  /** The key's lines. There are none if code only names a mark. A key that is cut off at either end still counts. */
  lines(): Run[] {
    const long = this.#runs(this.#start, this.#end).filter((run) => this.#isLine(run));
    const [first] = long;
    if (first === undefined || /example|x{8}/i.test(first.text)) return [];
    const opensKey = this.#hasHeader && this.#opensKey(first, long[1]);
    const isWhole = opensKey && this.#hasFooter && this.#end - this.#start <= KEY_CHARS_MAX;
    const head = isWhole ? long : opensKey ? chain(long, (last, next) => next.start - last.end) : [];
    const lines = [...head, ...(this.#hasFooter ? this.#linesBeforeFooter(long.slice(head.length)) : [])];
    return lines.length > 0 ? [...lines, ...this.#shortLines(lines)] : [];
  }

  #runs(start: number, end: number): Run[] {
    const runs: Run[] = [];
    eachMatch(RUN, this.#text.slice(start, end), (match) => {
      const skipped = this.#isAddedInDiff && match[0].startsWith("+") ? 1 : 0;
      runs.push({ text: match[0].slice(skipped), start: start + match.index + skipped, end: start + endOf(match) });
    });
    return runs;
  }

  #notePrefix(text: string): void {
    eachMatch(RUN, text, ([word]) => this.#prefixWords.add(word.replace(/\d/g, "")));
  }

  #isPrefix({ text }: Run): boolean {
    return this.#prefixWords.has(text.replace(/\d/g, ""));
  }

  /**
   * Whether a run is a line of a key, and not a hash, a path or a name in code. A line of mostly zero bytes counts,
   * though it is not random.
   */
  #isLine(run: Run): boolean {
    const { text } = run;
    if (text.length < LINE_CHARS_MIN || /^[\da-f]+$|^[\dA-F]+$/.test(text.replace(/^A+$/, "-"))) return false;
    return (
      !this.#isPrefix(run) && (text.includes("AAAA") || (/[A-Z]/.test(text) && (looksRandom(text) || isMixed(text))))
    );
  }

  #opensKey(first: Run, second: Run | undefined): boolean {
    if (first.start - this.#start > HEAD_CHARS_MAX) return false;
    const head = this.#text.slice(this.#start, first.start);
    if (NO_PREFIX.test(head) || START_OF_KEY.test(first.text)) return true;
    const isFull = first.text.length >= FULL_LINE_CHARS_MIN;
    if (isFull && /^["'\s,+$|]{0,8}\n[^\n]*$/.test(head)) return true;
    if (second === undefined) return isFull && this.#hasFooter;
    return second.start - first.end <= PREFIX_CHARS_MAX && (isFull || first.text.length === second.text.length);
  }

  /** The end of a key, as `tail` or a hunk of a diff shows it. */
  #linesBeforeFooter(long: readonly Run[]): Run[] {
    const lines = chain(long.toReversed(), (last, next) => last.start - next.end).reverse();
    const reachesFooter = this.#end - (lines.at(-1)?.end ?? 0) <= 2 * PREFIX_CHARS_MAX;
    const isBody = lines.some(({ text }) => text.length >= FULL_LINE_CHARS_MIN && text.length <= 76);
    return reachesFooter && isBody ? lines : [];
  }

  /**
   * The short runs that belong to the key. Its last line may be as short as a word of the prefix, as may the rest of a
   * line that a pager wrapped.
   */
  #shortLines(lines: readonly Run[]): Run[] {
    const [first] = lines;
    const last = lines.at(-1);
    if (first === undefined || last === undefined) return [];
    const gapStart = this.#hasHeader ? this.#start : first.end;
    const gapEnd = this.#hasHeader ? first.start : (lines[1]?.start ?? first.end);
    this.#notePrefix(this.#text.slice(Math.max(gapStart, gapEnd - PREFIX_CHARS_MAX), gapEnd));
    const wrapped = lines.slice(1).flatMap((next, index) => {
      const start = lines[index]?.end ?? next.start;
      return next.start - start <= 2 * PREFIX_CHARS_MAX ? this.#unknownRuns(start, next.start).slice(0, 1) : [];
    });
    const end = Math.min(this.#end, last.end + 3 * PREFIX_CHARS_MAX);
    const runs = this.#unknownRuns(last.end, end);
    // Before a footer, PGP has a checksum after the last line. With no footer, other text may follow at once.
    const ending =
      this.#hasFooter && end === this.#end
        ? runs.filter((run, index) => index === 0 || !PLAIN_WORD.test(run.text))
        : runs.slice(0, 1).filter((run) => !PLAIN_WORD.test(run.text) && run.start - last.end <= PREFIX_CHARS_MAX);
    return [...wrapped, ...ending];
  }

  #unknownRuns(start: number, end: number): Run[] {
    return this.#runs(start, end).filter((run) => /[A-Za-z=]|\d{4}/.test(run.text) && !this.#isPrefix(run));
  }
}

/** Whether a run mixes its cases as base64 does, whatever words it spells by chance. */
function isMixed(text: string): boolean {
  return text.replace(/[^A-Z]/g, "").length >= text.length * 0.3 && /[a-z]/.test(text);
}

/** The leading runs, for as long as no more than a line's prefix lies between one and the next. */
function chain(runs: readonly Run[], distance: (last: Run, next: Run) => number): Run[] {
  const end = runs.findIndex((run, index) => index > 0 && distance(runs[index - 1] ?? run, run) > PREFIX_CHARS_MAX);
  return runs.slice(0, end < 0 ? runs.length : end);
}
