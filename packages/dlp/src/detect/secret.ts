/** Finds passwords and keys by their context: a field's name, a URL, an Authorization header or a sentence. */

import { type FieldKind, kindBefore } from "../field-kinds.ts";
import type { Findings } from "../findings.ts";
import { eachMatch, endOf, matchFrom, someMatch, textBefore } from "../matches.ts";
import { SCHEME, WholeValueReader } from "../read/whole-value.ts";
import {
  isBasicLogin,
  isGenerated,
  isKey,
  isPassword,
  isPublicJwt,
  isSecretUnder,
  isUrlPassword,
  UUID,
  valuesOf,
} from "./secret-values.ts";

const JWT = /(?<![\w-])eyJ[\w-]{8}[\w-]*\.ey[\w-]+\.([\w-]{16}[\w-]*)/g;
const URL_PASSWORD = /:\/\/[^\s:/@"'<>]{0,128}:(?!\d{2,5}[?#])([^\s/@"'<>]{1,256}(?:@[\w!#$%^&*-]{1,64})?)@[\w[]/g;
/** A password may contain more at signs, and the last one ends it. */
const REST_OF_LOGIN = /[^\s/"'<>]*@/y;
const AUTHORIZATION = /\b(?:bearer|(basic))[ \t]{1,8}([\w.~+/-]{8}[\w.~+/-]*=*)/gi;
/** A secret that is named without a colon or an equals sign: in a sentence, in SQL, in a file of settings or on a command line. */
const IN_SENTENCE =
  /(?:(?<![a-z])(?:(pass(?:word|phrase))|(?:api|access|secret)[ _-]?key|secret|(?:auth)?token)(?: (?:for|to|of)(?: [\w.@-]{1,32}){1,3})? (is:? |was |to )?|(requirepass|masterauth|identified (?:with \w{1,32} )?by(?= ['"])) | (?:-u|--user) ['"]?[\w.@-]{1,64}(:)(?!\/\/|[^\s,]{0,64}\d,))["'`]?(?=([^\s"'`]{8,128}))/gi;
/** A statement that sets a variable or a role's password, or an entry of a netrc file, up to the word "password". */
const SETS_PASSWORD =
  /(?:\b(?:ENV|setenv|setx|set(?: -\w{1,3})?) \w*[_.]|\blogin \S+\s+|\b(?:WITH|ENCRYPTED|LOGIN|(?:USER|ROLE) \S+) )$/;
/** A comment or a command may start here, so the text before it is masked wherever else it stands, too. */
const MAY_END_VALUE = /[ \t](?:#|\/|&& |\|\|? )/;

export function findSecrets(text: string, findings: Findings): void {
  if (findings.isSettled("secret")) return;
  eachMatch(JWT, text, (match) => {
    if (!isGenerated(match[1] ?? "") || isPublicJwt(match[0])) return;
    if (kindBefore(text, match.index) !== "cursor") findings.addCandidate("secret", match[0]);
  });
  if (!findUrlPasswords(text, findings) && !findAuthorizations(text, findings)) findSecretsInSentences(text, findings);
}

/** Like the next two functions, this returns whether the tag is settled. */
function findUrlPasswords(text: string, findings: Findings): boolean {
  return someMatch(URL_PASSWORD, text, (match) => {
    return isUrlPassword(match[1] ?? "") && findings.add("secret", () => valuesOf([urlPasswordOf(text, match)]));
  });
}

function findAuthorizations(text: string, findings: Findings): boolean {
  return someMatch(AUTHORIZATION, text, ([, basic, value = ""]) => {
    if (!(basic ? isBasicLogin(value) : isKey(value))) return false;
    return findings.add("secret", () => valuesOf([value.replace(/\.$/, "")]));
  });
}

function findSecretsInSentences(text: string, findings: Findings): boolean {
  let whole: WholeValueReader | undefined;
  return someMatch(IN_SENTENCE, text, (match) => {
    if (!isSecretInSentence(text, match)) return false;
    return findings.add("secret", () => {
      whole ??= new WholeValueReader(text);
      const value = sentenceValueOf(match);
      if (/["'`]$/.test(match[0])) return valuesOf([value, whole.word(endOf(match) - 1, value)]);
      // The last mark may be the sentence's.
      return valuesOf([value, whole.word(endOf(match), value).replace(/[.)]$/, "")]);
    });
  });
}

function urlPasswordOf(text: string, match: RegExpExecArray): string {
  const start = match.index + match[0].indexOf(":", 1) + 1;
  return matchFrom(REST_OF_LOGIN, text, start)?.[0].slice(0, -1) ?? "";
}

function sentenceValueOf(match: RegExpExecArray): string {
  return match[5]?.replace(/[.,;)]+$/, "") ?? "";
}

function isSecretInSentence(text: string, match: RegExpExecArray): boolean {
  const [whole, password, verb, option, login] = match;
  const value = sentenceValueOf(match);
  if ((password && verb) || option || login) return isPassword(value);
  if (password && SETS_PASSWORD.test(textBefore(text, match.index, 80))) return isPassword(value);
  // With no verb, as in a netrc file, the next word is mostly prose, so it must be plainly generated.
  if (password && /^(?=.*\d)(?=.*[a-z][A-Z])[A-Za-z\d]+$/.test(value) && isGenerated(value)) return true;
  const kind = kindBefore(text, match.index + whole.search(/ (?!key)/i));
  return kind !== "cursor" && isKey(value) && !UUID.test(value) && (verb !== undefined || !/^[\da-f]+$/.test(value));
}

export function checkSecretField(
  kind: FieldKind,
  written: string,
  readWhole: (() => string) | undefined,
  findings: Findings,
): void {
  if (kind === "cursor" && written.startsWith("eyJ")) findings.ruleOut(written);
  if ((kind !== "password" && kind !== "secret" && kind !== "token") || findings.isSettled("secret")) return;
  const value = firstWord(written);
  if (!isSecretUnder(kind, value)) return;
  findings.add("secret", () => {
    const whole = withoutScheme(readWhole?.() ?? value);
    return valuesOf([value, whole.split(MAY_END_VALUE, 1)[0] ?? value, whole]);
  });
}

/** The value without the scheme before it in a header, or the comment and punctuation after it on a line. */
function firstWord(written: string): string {
  const word = /^[^\s"'`\\]{0,512}/.exec(withoutScheme(written))?.[0] ?? "";
  return word.replace(/[([{<]/.test(word) ? /[.,;]{1,2}$/ : /[.,;)\]}]{1,3}$/, "");
}

function withoutScheme(value: string): string {
  return value.slice(matchFrom(SCHEME, value, 0)?.[0].length);
}
