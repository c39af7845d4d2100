import { type Findings, type FoundValue, secretValue } from "../findings.ts";
import { type Label, labelBefore } from "../labels.ts";
import { anyOf, eachMatch, endOf, matchFrom, someMatch } from "../matches.ts";
import { decodeLayers } from "../read/encodings.ts";
import { SCHEME, WholeValues } from "../read/whole-value.ts";
import { isPlaceholder } from "./placeholder.ts";
import { looksRandom } from "./randomness.ts";

const JWT = /(?<![\w-])eyJ[\w-]{8}[\w-]*\.ey[\w-]+\.([\w-]{16}[\w-]*)/g;
const URL_PASSWORD = /:\/\/[^\s:/@"'<>]{0,128}:(?!\d{2,5}[?#])([^\s/@"'<>]{1,256}(?:@[\w!#$%^&*-]{1,64})?)@[\w[]/g;
/** A password may hold more at signs, and the last one ends it. */
const REST_OF_LOGIN = /[^\s/"'<>]*@/y;
const AUTHORIZATION = /\b(?:bearer|(basic))[ \t]{1,8}([\w.~+/-]{8}[\w.~+/-]*=*)/gi;
/** Named without a colon or an equals sign: in a sentence, in SQL or on a command line. */
const SPOKEN =
  /(?:(?<![a-z])(?:(pass(?:word|phrase))|api[ _-]?key|secret|token)(?: (?:for|to|of)(?: [\w.@-]{1,32}){1,3})? (is:? |was |to )?|(--password|identified by(?= ['"])) | (?:-u|--user) [\w.@-]{1,64}(:)(?!\/\/))["'`]?(?=([^\s"'`]{8,128}))/gi;

const KEY_CHARS_MAX = 512;

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** Says where a secret is kept, or is meant to be shown. */
const REFERENCE = anyOf(
  "",
  /^[a-z][a-z\d+]{1,15}:\/\/|^(?:arn|urn|vault|env|file|ref|secret|kms|ssm|sha\d+):|^projects\/|^ENC[[(]/,
  /^(?:[.~]{0,2}\/[\w.-]*[a-z]{3}\/|[.~]{1,2}\/|[A-Z]:\\)|\.(?:pem|key|json|txt|ya?ml|p12|env)$/,
  /^(?:[\w.-]+\/)+[\w-]+\.[a-z\d]{1,4}$/,
  /^(?:pk|tok|pm|cus|card|src)_|^0x[\da-fA-F]{40}$|^\d{4}-\d\d-\d\d|^[\^~]?v?\d+\.\d+\.\d|^[\w.+-]+@[\w-]+\.[a-z.]+$/,
);
/** A call, an index, a member or a constant: source code that handles a secret without holding it. */
const CODE = anyOf(
  "",
  /^[!&*@({[]*[_$]*[A-Z]?[a-z]+(?:[A-Z][a-z]+|[A-Z]{2,4}(?![a-z])|_[a-z]+|[$\d]{1,5}(?![$\d])){0,6}(?:(?:\??\.|::|->)[A-Za-z_$#]|[([<]|=>|\|\||&&|\|[a-z])/,
  /^[A-Z]+\d{0,5}(?:_[A-Z]+\d{0,5})+(?:$|[.[(])|^--[a-z]|&#?\w{2,6}(?:;|$)|^\/.*\/[gimsuy]*$|^\/?\^/,
);
const STOCK_PASSWORD = /p[a@]ssw[o0]rd|passwd|secret|^(?:my|test|db|user)?[-_]?(?:pass|pwd|pw|token|key)\d*$/i;

export function findSecrets(text: string, findings: Findings): void {
  if (findings.isSettled("secret")) return;
  eachMatch(JWT, text, (match) => {
    if (isGenerated(match[1] ?? "") && labelBefore(text, match.index) !== "cursor")
      findings.suspect("secret", match[0]);
  });
  const add = (readValues: () => string[]): boolean => findings.add("secret", () => valuesOf(readValues()));
  const whole = new WholeValues(text);
  someMatch(URL_PASSWORD, text, (match) => isUrlPassword(match[1] ?? "") && add(() => [urlPasswordOf(text, match)])) ||
    someMatch(AUTHORIZATION, text, ([, basic, value = ""]) => {
      return (
        (basic ? isBasicLogin(value) : isKey(value.slice(0, KEY_CHARS_MAX))) && add(() => [value.replace(/\.$/, "")])
      );
    }) ||
    someMatch(SPOKEN, text, (match) => {
      if (!isSpokenSecret(text, match)) return false;
      const start = endOf(match) - (/["'`]$/.test(match[0]) ? 1 : 0);
      const value = spokenValueOf(match);
      return add(() => [value, whole.word(start, value).replace(start === endOf(match) ? /[.,;)]$/ : /$^/, "")]);
    });
}

/** A secret's readings, each also as it would stand elsewhere with its encoding undone. */
export function valuesOf(readings: readonly string[]): FoundValue[] {
  return [...new Set(readings)].flatMap((reading) => {
    const decoded = /^[\w+/-]+=*$/.test(reading)
      ? Buffer.from(reading, "base64").toString()
      : decodeLayers(reading, 1).decoded;
    const variants = /^[ -~]{8,}\n?$/.test(decoded.slice(0, KEY_CHARS_MAX))
      ? [decoded.trim(), decoded.slice(decoded.indexOf(":") + 1).trim()]
      : [];
    return [
      secretValue(reading),
      ...variants
        .filter((text) => text.length >= 8)
        .map((text): FoundValue => ({ ...secretValue(text), role: "variant" })),
    ];
  });
}

function urlPasswordOf(text: string, match: RegExpExecArray): string {
  const start = match.index + match[0].indexOf(":", 1) + 1;
  return matchFrom(REST_OF_LOGIN, text, start)?.[0].slice(0, -1) ?? "";
}

function spokenValueOf(match: RegExpExecArray): string {
  return match[5]?.replace(/[.,;)]+$/, "") ?? "";
}

function isSpokenSecret(text: string, match: RegExpExecArray): boolean {
  const [whole, password, verb, option, login] = match;
  const value = spokenValueOf(match);
  if ((password && verb) || option || login) return isPassword(value);
  // With no verb, as in a netrc file, the next word is mostly prose, so it must be plainly generated.
  if (password && /^(?=.*\d)(?=.*[a-z][A-Z])[A-Za-z\d]+$/.test(value) && isGenerated(value)) return true;
  const label = labelBefore(text, match.index + whole.search(/ (?!key)/i));
  return label !== "cursor" && isKey(value) && !UUID.test(value) && (verb !== undefined || !/^[\da-f]+$/.test(value));
}

export function judgeSecretField(label: Label, written: string, readWhole: () => string, findings: Findings): void {
  if (label === "cursor" && written.startsWith("eyJ")) findings.explain(written);
  if ((label !== "password" && label !== "secret" && label !== "token") || findings.isSettled("secret")) return;
  const value = firstWord(written);
  if (label === "password" ? isPassword(value) : isKey(value) && (label === "secret" || !UUID.test(value))) {
    findings.add("secret", () => valuesOf([value, withoutScheme(readWhole())]));
  }
}

/** The value without the scheme before it in a header, or the comment and punctuation after it on a line. */
function firstWord(written: string): string {
  const word = /^[^\s"'`\\]{0,512}/.exec(withoutScheme(written))?.[0] ?? "";
  return word.replace(/[([{<]/.test(word) ? /[.,;]{1,2}$/ : /[.,;)\]}]{1,3}$/, "");
}

function withoutScheme(value: string): string {
  return value.slice(matchFrom(SCHEME, value, 0)?.[0].length);
}

function isGenerated(value: string): boolean {
  return looksRandom(value) && !isPlaceholder(value);
}

function isKey(value: string): boolean {
  if (value.length < 16 || !isCandidate(value)) return false;
  // A vendor's prefix is made of words, so a long piece is judged as well as the whole.
  return (looksRandom(value) && !isCode(value)) || value.split(/[-_.]/).some(isRandomPiece);
}

/** A generated password may start like a call by chance, but goes on with symbols that no expression has. */
function isCode(value: string): boolean {
  return CODE.test(value) && !/^[A-Za-z].*\w[#@~^]/.test(value);
}

function isRandomPiece(piece: string): boolean {
  return /^(?=.*\d)[A-Za-z\d+/=]{16,}$/.test(piece) && looksRandom(piece);
}

function isCandidate(value: string): boolean {
  return /^[!-~]+$/.test(value) && /[A-Za-z]/.test(value) && !isPlaceholder(value) && !REFERENCE.test(value);
}

/** People choose passwords, so words count here, as long as digits or symbols set them apart from a name in code. */
function isPassword(value: string): boolean {
  if (value.length < 8 || !isCandidate(value)) return false;
  if (isKey(value)) return true;
  if (isCode(value)) return false;
  if (/^[\w-]+$/.test(value)) {
    if (STOCK_PASSWORD.test(value) || /(?:int|utf|base|sha|aes)-?\d/i.test(value)) return false;
    return looksRandom(value) || /\d\d|[a-z]\d[a-z]/i.test(value);
  }
  return /\d/.test(value) || looksRandom(value) || /^(?=.*[A-Z])(?=.*[a-z])[A-Za-z]+[!@#$%^&*~]/.test(value);
}

/** The place alone says that it is a password, so only stand-ins and a short word are let go. */
function isUrlPassword(password: string): boolean {
  if (isPlaceholder(password) || /^\$|[{}\\]|[^ -~]|^x-oauth-basic$/.test(password)) return false;
  if (/^[A-Za-z_-]+\d{0,3}$/.test(password) && STOCK_PASSWORD.test(password)) return false;
  const isWord = /^[A-Za-z][a-z_-]*$|^[A-Z_-]+$/.test(password);
  return password.length >= (isWord ? 12 : 6);
}

function isBasicLogin(base64: string): boolean {
  const password = /^[!-9;-~]*:([ -~]+)$/.exec(Buffer.from(base64, "base64").toString())?.[1];
  return password !== undefined && isUrlPassword(password);
}
