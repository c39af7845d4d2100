/** Finds where a link ends in a sentence that has no space after it, as is usual in Chinese, Japanese and Korean. */
import { canonicalHost, isKnownDomain } from "./host.ts";

/** A pattern for one punctuation mark outside ASCII, such as `。`, `»` or `،`. */
export const MARK = String.raw`[^\P{P}\p{ASCII}]`;

/** A pattern for one letter of a script whose words are written right beside a link or an address. */
export const UNSPACED_LETTER = String.raw`(?:(?![\p{P}\p{N}\p{S}])[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}])`;

const JAPANESE_PARTICLE = "(?:[をにはがでとのへもや]|から|まで|より)";
const KOREAN_PARTICLE = String.raw`(?:[은는이가을를에로와과의도만]|에서|으로|부터|까지|입니다|이에요|예요){1,2}(?!\p{L})`;
const PARTICLE = `(?:${JAPANESE_PARTICLE}|${KOREAN_PARTICLE})`;

const SENTENCE_START = new RegExp(`${MARK}|(?<=[!-~])${PARTICLE}|(?<=[,;!)])${UNSPACED_LETTER}`, "u");
const WORDS = new RegExp(`^(?:${UNSPACED_LETTER}|${MARK}|[.,;:!?()*])*$`, "u");
const FIRST_BREAK = new RegExp(`${MARK}|${UNSPACED_LETTER}`, "u");
const BREAKS = [FIRST_BREAK, SENTENCE_START, new RegExp(MARK, "u"), new RegExp(PARTICLE, "u")];

/** Some programs take the words after a link for part of it, and send them to its host. This limits what could leak. */
const WORDS_CHARS_MAX = 40;

/**
 * The link without the words that follow it, where they can be told from data: they start with punctuation or a
 * particle, are few, and have no digit, Latin letter or URL syntax. Undefined if it is not followed by such words.
 */
export function withoutFollowingWords(written: string): string | undefined {
  const start = written.search(SENTENCE_START);
  if (start < 0) return undefined;
  const [link, words] = [written.slice(0, start), written.slice(start)];
  if (words.length > WORDS_CHARS_MAX || !WORDS.test(words) || /[=?#&]$/.test(link)) return undefined;
  return continuesHost(link, words) ? undefined : link;
}

/** Whether the words may be part of the host. `。` is also a dot, so `acme.com。例。中国` is a host under `中国`. */
function continuesHost(link: string, words: string): boolean {
  const host = link.replace(/^[a-z\d+-]*:[/\\]*/i, "");
  if (/[/?#]/.test(host)) return false;
  const labels = /^[\p{L}\p{M}.。．｡]*/u.exec(words)?.[0].split(/[.。．｡]/) ?? [];
  return labels.slice(1).some((label) => isKnownDomain(canonicalHost(`a.${label}`) ?? ""));
}

/** Lists the prefixes of a word that may be the whole link. A word in its path looks the same as a word after it. */
export function possibleLinks(written: string): string[] {
  const ends = new Set(BREAKS.map((pattern) => written.search(pattern)));
  return [...ends].filter((end) => end > 0).map((end) => written.slice(0, end));
}

/** The text before its first unspaced letter or non-ASCII punctuation mark. */
export function beforeFirstBreak(text: string): string {
  return text.split(FIRST_BREAK, 1)[0] ?? "";
}
