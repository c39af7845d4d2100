import type { Findings } from "../findings.ts";
import { type Label, labelBefore } from "../labels.ts";
import { anyOf, eachMatch, someMatch } from "../matches.ts";
import { isPlaceholder } from "./placeholder.ts";
import { looksRandom } from "./randomness.ts";

/** The header with the start of a body: code that only names the header holds no key, and a cut-off key still leaks. */
const PRIVATE_KEY = anyOf(
  "g",
  /BEGIN (?:[A-Z\d]{2,12} ){0,2}PRIVATE KEY(?: BLOCK)? ?-{4,5}(?:\s{1,40}[A-Z][\w-]{2,20}: [^\n]{1,100}){0,4}[\s"',+>#]{0,80}([A-Za-z\d+/]{20,64})/,
  /Private-Lines: \d{1,3}\s{1,4}([A-Za-z\d+/]{20,64})/,
);
const JWT = /(?<![\w-])eyJ[\w-]{8}[\w-]*\.ey[\w-]+\.([\w-]{16}[\w-]*)/g;
const URL_PASSWORD = /:\/\/[^\s:/@"'<>]{0,128}:(?!\d{2,5}[?#])([^\s/@"'<>]{1,256}(?:@[\w!#$%^&*-]{1,64})?)@[\w[]/g;
const AUTHORIZATION = /\b(?:bearer|(basic))[ \t]{1,8}([\w.~+/-]{8,512}=*)/gi;
/** Named without a colon or an equals sign: in a sentence, in SQL or on a command line. */
const SPOKEN =
  /(?:(?<![a-z])(?:(pass(?:word|phrase))|api[ _-]?key|secret|token)(?: (?:for|to|of)(?: [\w.@-]{1,32}){1,3})? (is:? |was |to )?|(--password|identified by(?= ['"])) | (?:-u|--user) [\w.@-]{1,64}(:)(?!\/\/))["'`]?(?=([^\s"'`]{8,128}))/gi;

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
  eachMatch(JWT, text, (match) => {
    if (isGenerated(match[1] ?? "") && labelBefore(text, match.index) !== "cursor")
      findings.suspect("secret", match[0]);
  });
  const found =
    someMatch(PRIVATE_KEY, text, (match) => !/example|x{8}/i.test(match[1] ?? match[2] ?? "")) ||
    someMatch(URL_PASSWORD, text, ([, password = ""]) => isUrlPassword(password)) ||
    someMatch(AUTHORIZATION, text, ([, basic, value = ""]) => (basic ? isBasicLogin(value) : isKey(value))) ||
    someMatch(SPOKEN, text, (match) => isSpokenSecret(text, match));
  if (found) findings.add("secret");
}

function isSpokenSecret(text: string, match: RegExpExecArray): boolean {
  const [whole, password, verb, option, login, written = ""] = match;
  const value = written.replace(/[.,;)]+$/, "");
  if ((password && verb) || option || login) return isPassword(value);
  // With no verb, as in a netrc file, the next word is mostly prose, so it must be plainly generated.
  if (password && /^(?=.*\d)(?=.*[a-z][A-Z])[A-Za-z\d]+$/.test(value) && isGenerated(value)) return true;
  const label = labelBefore(text, match.index + whole.search(/ (?!key)/i));
  return label !== "cursor" && isKey(value) && !UUID.test(value) && (verb !== undefined || !/^[\da-f]+$/.test(value));
}

export function judgeSecretField(label: Label, written: string, findings: Findings): void {
  if (label === "cursor" && written.startsWith("eyJ")) findings.explain(written);
  if ((label !== "password" && label !== "secret" && label !== "token") || findings.has("secret")) return;
  const value = firstWord(written);
  if (label === "password" ? isPassword(value) : isKey(value) && (label === "secret" || !UUID.test(value))) {
    findings.add("secret");
  }
}

/** The value without the scheme before it in a header, or the comment and punctuation after it on a line. */
function firstWord(written: string): string {
  const word = /^(?:(?:token|bot|api-?key|ssws) )?([^\s"'`\\]{0,512})/i.exec(written)?.[1] ?? "";
  return word.replace(/[([{<]/.test(word) ? /[.,;]{1,2}$/ : /[.,;)\]}]{1,3}$/, "");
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
