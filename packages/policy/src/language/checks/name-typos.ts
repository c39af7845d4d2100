/**
 * Finds typos in one name, such as two globs with a comma between them. Such a name is well formed and matches nothing,
 * so whatever it was meant to protect is left open. Policies, mandates, agents and sinks share these checks.
 */
import { canonicalHost } from "../../arguments/host.ts";
import { describeValue, likelyMeaning, printable } from "../wording.ts";

/** The syntax of a name. A `prefix` is a mandate's pattern, which may end in `*`. A `name` has no wildcards. */
export type NameKind = "glob" | "prefix" | "name" | "path" | "domain" | "value";

/** One kind of typo. `fix` returns what was probably meant, or the same text if it does not have this typo. */
type TypoCheck = {
  readonly cause: string | ((text: string) => string);
  readonly fix: (text: string) => string | readonly string[];
};

/** No valid name is this long, and the time that some patterns take grows with the square of the length. */
const CHECKED_CHARS_MAX = 256;

/** Joiners and variation selectors are part of the spelling in some scripts and in emoji, so they may follow those. */
const INVISIBLE =
  /(?![ \t\n\r]|(?<=\P{ASCII})[\u200c\u200d]|(?<=\P{ASCII})\p{Variation_Selector})[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

/** Cyrillic and Greek letters, and below them the Latin ones that they look like. */
const FOREIGN_LETTERS = "аеорсухіјѕԁАВЕКМНОРСТХІЈЅονιΑΒΕΖΗΙΚΜΝΟΡΤΥΧ";
const LATIN_LETTERS = "aeopcyxijsdABEKMHOPCTXIJSoviABEZHIKMNOPTYX";

const DASH = "[\\p{Pd}\u2212]";
const LIST_MARKER = new RegExp(`^(?:${DASH}+\\s*|[•·◦▪‣]\\s*|\\d+[.)]\\s+|\\*\\s+(?=\\S*_))(?=\\S)`, "u");
const DASH_BETWEEN_NAMES = new RegExp(`\\s+${DASH}\\s+`, "u");
const DASH_IN_WORD = new RegExp(`(?<=.)${DASH}`, "gu");
const CONJUNCTION = new RegExp(`^(?:and|or|[&+/]|${DASH})$`, "iu");
/** Not inside brackets, where a glob takes any character literally, nor inside parentheses. */
const SEPARATOR = /[,;|\t\n\r，；、](?![^[\]]*\]|[^()]*\))/;
const SPACE = / +(?![^[\]]*\])/;
/** One character in brackets, which stands for itself in a glob and in a mandate's pattern. */
const ESCAPED = /\[([^\w*])\]/gu;
const IDENTIFIER = /_|\w\*|\*\w|^[a-z\d-]+[./][a-z\d./-]+$/;

function codePointOf(character = ""): string {
  return `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}`;
}

/** Names the first character of the text that cannot be seen, if there is one. */
export function invisibleCharacterIn(text: string): string | undefined {
  const found = text.match(INVISIBLE)?.[0];
  return found && `the invisible character ${codePointOf(found)}`;
}

function withLatinLetters(text: string): string {
  return text.replace(/\p{L}+/gu, (word) => {
    const latin = word.replace(/\P{ASCII}/gu, (letter) => LATIN_LETTERS[FOREIGN_LETTERS.indexOf(letter)] ?? letter);
    return /[a-z]/i.test(word) && /^[a-z]+$/i.test(latin) ? latin : word;
  });
}

/** A name in another script, or a phrase with a dash in it, has its own punctuation and is left alone. */
function withPlainSigns(text: string): string {
  const plain = text
    .replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize("NFKC"))
    .replace(/[∗⁎✱﹡]/g, "*")
    .replace(DASH_IN_WORD, (dash) => (text.includes(" ") ? dash : "-"));
  return /\P{ASCII}/u.test(plain) ? text : plain;
}

function lookAlike(fix: (text: string) => string): TypoCheck {
  const cause = (text: string): string => {
    const plain = [...fix(text)];
    const odd = [...text].find((character, index) => character !== plain[index]);
    return `holds ${codePointOf(odd)}, which only looks like the plain character`;
  };
  return { cause, fix: (text) => (/^[ -~]*$/.test(text) ? text : fix(text)) };
}

function replacing(cause: string, pattern: RegExp, replacement = ""): TypoCheck {
  return { cause, fix: (text) => text.replace(pattern, replacement) };
}

/** A typo for which no fix can be guessed. */
function refusing(cause: string, pattern: RegExp): TypoCheck {
  return { cause, fix: (text) => (pattern.test(text) ? [] : text) };
}

function splitting(split: (text: string) => readonly string[]): TypoCheck {
  return { cause: "is read as one name", fix: (text) => split(text).flatMap((part) => part.trim() || []) };
}

/** `Send Email` is one name, but `drive_* gdrive_*` is two. */
function splitAtSpaces(text: string): readonly string[] {
  if (!text.includes(" ")) return [text];
  const words = text.split(SPACE).filter((word) => !CONJUNCTION.test(word));
  const isList =
    words.filter((word) => IDENTIFIER.test(word)).length > 1 ||
    words.some((word, index) => /_\*|\*_/.test(word) || (/\w\*$/.test(word) && index < words.length - 1));
  return isList && words.length > 1 ? words : [text];
}

/** A key such as `Address - City` is real, so a dash divides only words in lower case. */
function splitPaths(text: string): readonly string[] {
  if (/^(to|cc|bcc)([ /]+(to|cc|bcc))+$/i.test(text)) return text.split(/[ /]+/);
  const parts = text.split(DASH_BETWEEN_NAMES);
  return parts.every((part) => /^[a-z]\S*$/.test(part)) ? parts : [text];
}

const MARKED = "starts with a list's marker, which becomes part of the name (in YAML, put a space after the dash)";
const COMMENTED = "holds a comment, which becomes part of the name (in YAML, put a space before #)";

const invisible: TypoCheck = {
  cause: (text) => `holds ${invisibleCharacterIn(text)}`,
  fix: (text) => text.replace(INVISIBLE, (character) => (/\p{Z}/u.test(character) ? " " : "")),
};
const characters = [invisible, lookAlike(withLatinLetters), lookAlike(withPlainSigns)];
const padding: TypoCheck = { cause: "starts or ends with a space", fix: (text) => text.trim() };
const comment = replacing(COMMENTED, /(?<=\S)(\s*#(?![^[\]]*\])|\s+\/\/).*/g);
const marker = replacing(MARKED, LIST_MARKER);
const quotes = replacing("has quotes that become part of the name", /^["'`“”„‘’«»]+|["`“”‘’«»]+$|'$(?<=^\S+)/g);
const brackets = replacing(
  "is text in brackets, and not a list",
  /^\[(?=.*(?:[*_,"']|[a-z]{4}))([^[\]:]{4,})\]$/i,
  "$1",
);
const tuple = replacing("is text in brackets, and not a list", /^[({]([^(){},]*,[^(){}]*)[)}]$/, "$1");
const separators = splitting((text) => text.split(SEPARATOR));
const spaces = splitting(splitAtSpaces);
const dashes = splitting((text) => text.split(DASH_BETWEEN_NAMES));
const list = [brackets, tuple, separators, marker, dashes, spaces, marker, quotes];

/**
 * Makes the checks accept a title such as `Slack - Send Message` or `C# compile`, which is a valid name outside a glob.
 */
function allowingTitles(checks: readonly TypoCheck[]): TypoCheck[] {
  const allowing = (title: RegExp, { cause, fix }: TypoCheck): TypoCheck => ({
    cause,
    fix: (text) => (title.test(text) ? text : fix(text)),
  });
  return checks.map((check) => {
    if (check === dashes) return allowing(/[A-Z][a-z]/, check);
    return check === comment ? allowing(/^[^#]*\b[A-Z]#[^#]*$/, check) : check;
  });
}

const alternatives: TypoCheck = {
  cause: "is read literally, as a glob has no alternatives",
  fix(text) {
    const [, before, choices, after] = /^(.*?)[{(]([^\s{}()]*[,|][^{}()]*)[})](.*)$/.exec(text) ?? [];
    return choices?.split(/[,|]/).map((choice) => `${before}${choice.trim()}${after}`) ?? text;
  },
};
const regexSyntax: TypoCheck = {
  cause: "is not a regex, so ^ $ \\ and .* stand for themselves",
  fix: (text) => text.replace(/^\^|\$$|\\(?![^[\]]*\])/g, "").replace(/(?<=^|_)\.[*+]/g, "*"),
};
const callSyntax = replacing("names arguments, but only the tool's name is matched", /(?<=\w)\(.*\)$/);
const braces = refusing("holds a brace, which stands for itself; is a template not filled in?", /[{}](?![^[\]]*\])/);
const slashes = splitting((text) => (/^(\w+_\*|\*_\w+)(\/(\w+_\*|\*_\w+))+$/.test(text) ? text.split("/") : [text]));
const tools = [
  ...characters,
  padding,
  comment,
  alternatives,
  ...list,
  slashes,
  regexSyntax,
  callSyntax,
  braces,
  replacing("has a stray bracket, which becomes part of the name", /(?<!\[.*)\]|\[(?!.*\])/g),
  replacing("ends with punctuation, which becomes part of the name", /(?<=^\S*[\w*])[.:]+$/),
  replacing("has a %, which stands for itself, as the wildcard is *", /^%(?=\S+$)|(?<=^\S+)%$/g, "*"),
  replacing("has a space before its *, which becomes part of the name", /(?<=_) +(?=\*)/),
];

const notDomain: TypoCheck = {
  cause: "is not a domain (a domain covers its subdomains by itself)",
  fix(text) {
    if (canonicalHost(text) !== undefined) return text;
    const host = text.replace(/^[a-z]+:\/\/|^.*@|^\*\.?/i, "").replace(/[/:].*/s, "");
    return canonicalHost(host) === undefined ? [] : host;
  },
};

const TYPO_CHECKS: Readonly<Record<NameKind, readonly TypoCheck[]>> = {
  glob: [...tools, refusing("starts with !, which excludes nothing: use `unless`", /^!/)],
  prefix: [
    ...allowingTitles(tools),
    replacing("is read literally, as it can have no wildcard but a last *", /(\?|\[.+\]).*/, "*"),
  ],
  name: [
    ...allowingTitles([...characters, padding, comment, ...list]),
    refusing("is read literally, as this field has no wildcards", /\*/),
  ],
  path: [
    ...characters,
    // `#text` and `Order #` are real keys, and so are flags such as `-n` and `--force`.
    replacing(COMMENTED, /(?<=[^\s.])(#.+|\s+(#|\/\/)\s.*)/),
    brackets,
    tuple,
    separators,
    splitting(splitPaths),
    spaces,
    { cause: MARKED, fix: (text) => (/^(-\w$|--\w|\d)/.test(text) ? text : marker.fix(text)) },
    quotes,
    {
      cause: "is read as literal keys, as a path has no brackets",
      fix: (text) => text.replace(/(?<=.)\[\*?\]$/, "").replace(/\[(\d+|\*?)\]/g, (_, step) => `.${step || "*"}`),
    },
    replacing("starts with tool_params, but a path starts inside the arguments", /^tool_params\./),
    replacing("has a space beside a dot", /^(\S+?)(?:\s+\.\s*|\.\s+(?=[a-z]))/, "$1."),
    replacing("has a step that names no key", /^\$?\.|\.$(?<=^[a-z_.]+)|\.(?=\.)/g),
  ],
  domain: [...characters, comment, ...list, splitting((text) => text.split(SPACE)), notDomain],
  value: [
    // Text with other scripts or control sequences in it may be just what the policy looks for.
    { ...invisible, fix: (text) => (/^[ -~]+$/.test(String(invisible.fix(text))) ? invisible.fix(text) : text) },
    lookAlike(withLatinLetters),
  ],
};

function findTypo(text: string, kind: NameKind): { cause: string; names: readonly string[] } | undefined {
  let names: readonly string[] = [text];
  let firstCause: string | undefined;
  for (const { cause, fix } of TYPO_CHECKS[kind]) {
    names = names.flatMap(fix);
    if (names.length !== 1 || names[0] !== text) firstCause ??= typeof cause === "string" ? cause : cause(text);
  }
  return firstCause === undefined ? undefined : { cause: firstCause, names };
}

/** Whether the text has no typo once its escaped characters, which are meant as written, count as letters. */
function isEscapedWell(text: string, kind: NameKind): boolean {
  return (kind === "glob" || kind === "prefix") && !findTypo(text.replace(ESCAPED, "x"), kind);
}

/** Replaces each escape such as `[,]` by the character that it stands for. */
export function withoutEscapes(pattern: string): string {
  return pattern.replace(ESCAPED, "$1");
}

/** Says how to write the text if it is a real name after all. No real name looks like `drive_*, gdrive_*`. */
function howToWrite(text: string, kind: NameKind): string {
  if (/_\W?\*|\*_/.test(text) && !text.includes("/")) return "";
  if (kind === "path") return " (if a key is named so, write * in its place, or name the object that holds it)";
  // In a glob, `[!` would start a negated class.
  const escaped = (character: string): string => (kind === "glob" && character === "!" ? "?" : `[${character}]`);
  const spellings = [/[^\w* ]/gu, /[^\w*]/gu].map((odd) => text.replace(odd, escaped));
  const spelling = spellings.find((each) => isEscapedWell(each, kind));
  return spelling ? ` (if that is its real name, write "${printable(spelling.replace(/["\\]/g, "\\$&"))}")` : "";
}

/** Says what is wrong with a name and what was probably meant, or returns undefined if it has no typo. */
export function describeTypo(text: string, kind: NameKind, adviceForSeveral?: string): string | undefined {
  if (/^\w*$/.test(text) || text.length > CHECKED_CHARS_MAX) return undefined;
  const typo = findTypo(text, kind);
  if (!typo || isEscapedWell(text, kind)) return undefined;
  const advice = adviceForSeveral && typo.names.length > 1 ? `; ${adviceForSeveral}` : likelyMeaning(typo.names);
  return `${describeValue(text)} ${typo.cause}${howToWrite(text, kind)}${advice}`;
}
