/** Tells a real secret from the names, references and samples that take its place in code, documents and templates. */

import type { FieldKind } from "../field-kinds.ts";
import { type FoundValue, secretValue } from "../findings.ts";
import { anyOf } from "../matches.ts";
import { decodeLayers } from "../read/encodings.ts";
import { isPlaceholder } from "./placeholder.ts";
import { looksRandom } from "./randomness.ts";

const KEY_CHARS_MAX = 512;
const PASSWORD_CHARS_MAX = 128;

export const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** A value that says where a secret is kept, or that is meant to be public. */
const REFERENCE = anyOf(
  "",
  /^[a-z][a-z\d+]{1,15}:\/\/|^(?:arn|urn|vault|env|file|ref|secret|kms|ssm|sha\d+):|^projects\/|^ENC[[(]/,
  /^(?:[.~]{0,2}\/[\w.-]*[a-z]{3}\/|[.~]{1,2}\/|[A-Z]:\\)|\.(?:pem|key|json|txt|ya?ml|p12|env)$/,
  /^(?:[\w.-]+\/)+[\w-]+\.[a-z\d]{1,4}$/,
  /^(?:pk|tok|pm|cus|card|src|phc|sb_publishable)_|^pk\.eyJ|^pk-lf-|^0x[\da-fA-F]{40}$|^\d{4}-\d\d-\d\d|^[\^~]?v?\d+\.\d+\.\d|^[\w.+-]+@[\w-]+\.[a-z.]+$/,
);
/** A call, an index, a member or a constant: source code that handles a secret without containing it. */
const CODE = anyOf(
  "",
  /^[!&*@({[]*[_$]*[A-Z]?[a-z]+(?:[A-Z][a-z]+|[A-Z]{2,4}(?![a-z])|_[a-z]+|[$\d]{1,5}(?![$\d])){0,6}(?:(?:\??\.|::|->)[A-Za-z_$#{]|[([<]|=>|\|\||&&|\|[a-z])/,
  /^[A-Z]+\d{0,5}(?:_[A-Z]+\d{0,5})+(?:$|[.[(])|^--[a-z]|&#?\w{2,6}(?:;|$)|^\/.*\/[gimsuy]*$|^\/?\^/,
);
/** A link, a regular expression or minified code, which can look as random as a key does. */
const NOT_A_VALUE = anyOf(
  "",
  /[(<[]https?:\/\/|\]\([#./]|\[[^\]]*(?:a-[fz]|A-[FZ]|0-9)|\\[dwsS][*+{]/,
  /^(?:![01]|null|true|false|[\w$]{1,2})[,;)}]+[\w$]+[:.=(]|^\([\w$,]*\)=>|^\\f[A-Z\d]/,
);
const PUBLIC_CLAIMS = /"iss": ?"supabase[^}]*"role": ?"anon"|^\{"sub":"1234567890","name":"John Doe"/;
const SAMPLE_PASSWORD = /p[a@4]ssw[o0]rd|passwd|secret|^(?:my|test|db|user)?[-_]?(?:pass|pwd|pw|token|key)\d*$/i;

/** Whether a value is a secret, given the kind of its field. */
export function isSecretUnder(kind: FieldKind, value: string): boolean {
  if (kind === "password") return isPassword(value);
  return (kind === "secret" || (kind === "token" && !UUID.test(value))) && isKey(value);
}

/**
 * Whether an option's value is a password. It needs a check, since a help text or a sentence may have any word after
 * the option.
 */
export function isArgumentPassword(value: string): boolean {
  const word = value.replaceAll(" ", "-");
  return isPassword(word) || (/\d/.test(word) && isUrlPassword(word) && isCandidate(word) && !isCode(word));
}

/**
 * Whether a JWT is a public one. Supabase gives every browser one for the role `anon`, and most documents show that of
 * one made-up user.
 */
export function isPublicJwt(value: string): boolean {
  const payload = /^eyJ[\w-]+\.([\w-]+)/.exec(value.slice(0, KEY_CHARS_MAX))?.[1];
  return payload !== undefined && PUBLIC_CLAIMS.test(Buffer.from(payload, "base64url").toString());
}

export function isGenerated(value: string): boolean {
  return looksRandom(value) && !isPlaceholder(value);
}

export function isKey(written: string): boolean {
  const value = written.slice(0, KEY_CHARS_MAX);
  if (value.length < 16 || !isCandidate(value) || isPublicJwt(value)) return false;
  // A vendor's prefix is made of words, so a long piece is judged as well as the whole.
  return (looksRandom(value) && !isCode(value)) || value.split(/[-_.]/).some(isRandomPiece);
}

/**
 * Whether a value is source code. A generated password may start like a call by chance, but goes on with symbols that
 * no expression has.
 */
function isCode(value: string): boolean {
  return CODE.test(value) && !/^[A-Za-z].*\w[#@~^]/.test(value);
}

function isRandomPiece(piece: string): boolean {
  return /^(?=.*\d)[A-Za-z\d+/=]{16,}$/.test(piece) && looksRandom(piece);
}

function isCandidate(value: string): boolean {
  if (!/^[!-~]+$/.test(value) || !/[A-Za-z]/.test(value) || isPlaceholder(value) || REFERENCE.test(value)) return false;
  // Only a key is that long, and no key has brackets or braces. Minified code and generated tables do.
  return !NOT_A_VALUE.test(value) && !(value.length > PASSWORD_CHARS_MAX && /[()[\]{}<>]/.test(value));
}

/**
 * Whether a value may be a password. People choose these, so words count too, if digits or symbols set them apart from
 * a name in code.
 */
export function isPassword(value: string): boolean {
  if (value.length < 8 || !isCandidate(value)) return false;
  if (isKey(value)) return true;
  if (isCode(value)) return false;
  if (/^[\w-]+$/.test(value)) {
    if (SAMPLE_PASSWORD.test(value) || /(?:int|utf|base|sha|aes)-?\d/i.test(value)) return false;
    return looksRandom(value) || /\d\d|[a-z]\d[a-z]/i.test(value);
  }
  return /\d/.test(value) || looksRandom(value) || /^(?=.*[A-Z])(?=.*[a-z])[A-Za-z]+[!@#$%^&*~]/.test(value);
}

/**
 * Whether a URL's password is real. Its position already says what it is, so only placeholders and short words are
 * rejected.
 */
export function isUrlPassword(password: string): boolean {
  if (isPlaceholder(password) || /^\$|[{}\\]|[^ -~]|^x-oauth-basic$/.test(password)) return false;
  if (/^(?:[A-Za-z_-]+|p[a@4]ssw[o0]rd)\d{0,3}$/i.test(password) && SAMPLE_PASSWORD.test(password)) return false;
  const isWord = /^[A-Za-z][a-z_-]*$|^[A-Z_-]+$/.test(password);
  return password.length >= (isWord ? 12 : 6);
}

export function isBasicLogin(base64: string): boolean {
  const password = /^[!-9;-~]*:([ -~]+)$/.exec(Buffer.from(base64, "base64").toString())?.[1];
  return password !== undefined && isUrlPassword(password);
}

/** The values to mask for a secret: each reading of it, and each reading's decoded form, which may occur elsewhere. */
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
