/** Finds payment card numbers. */

import cardValidator from "card-validator";
import { type FieldKind, kindBefore } from "../field-kinds.ts";
import { digitsValue, type Findings } from "../findings.ts";
import { endOf, matchFrom, textBefore } from "../matches.ts";

const GAP = String.raw`(?:[-._+/]|\s{1,3}| - |--)`;
/** A number that is unbroken, in halves, in fours, or grouped 4-6-5 as American Express and Diners print it. */
const CANDIDATE = new RegExp(
  String.raw`(?<![A-Za-z\d])[2-6]\d{3}(?:\d{9,15}|\d{4}[ -]\d{8}|(${GAP})(?:\d{4}${GAP}\d{4}${GAP}\d{2,4}|\d{6}${GAP}\d{4,5}))(?![A-Za-z\d])`,
  "g",
);
const CARD_WORD =
  /(?<![a-z])(?:(?:credit|debit|master)?card|visa|amex|american express|discover|maestro|cc|pan)(?![a-z])/i;
const CARD_DETAIL = /^[\s,;|(]{1,4}(?:exp(?:ir|\b)|cv[cv]|valid|(?:0[1-9]|1[0-2])\/\d\d(?:\d\d)?(?![\d/]))/i;
const CONTEXT_CHARS = 40;
/** One number in ten passes the checksum, so with no word of a card near it only the common kinds count. */
const COMMON_LENGTHS: Record<string, number> = {
  visa: 16,
  mastercard: 16,
  "american-express": 15,
  discover: 16,
  jcb: 16,
  unionpay: 16,
  "diners-club": 14,
};

/**
 * The issuer of a valid number. Luhn's check comes first, because the library that knows the issuers' ranges takes
 * microseconds for each number.
 */
function issuerOf(digits: string): string | undefined {
  let sum = 0;
  for (let index = 0; index < digits.length; index++) {
    const digit = (digits.charCodeAt(digits.length - 1 - index) - 48) * (1 + (index % 2));
    sum += digit > 9 ? digit - 9 : digit;
  }
  if (sum % 10 !== 0) return undefined;
  const { isValid, card } = cardValidator.number(digits);
  return isValid ? card?.type : undefined;
}

export function findCards(text: string, findings: Findings): void {
  let match = matchFrom(CANDIDATE, text, 0);
  let cardEnd = -1;
  for (; match && !findings.isSettled("credit_card"); match = matchFrom(CANDIDATE, text, match.index + 4)) {
    if (match.index < cardEnd) continue;
    const followsCard = cardEnd >= 0 && match.index <= cardEnd + 3;
    if (checkCandidate(text, match, followsCard, findings)) cardEnd = endOf(match);
  }
}

/**
 * Checks one candidate, and returns whether it is a card, in which case the groups after it start a number of their
 * own.
 */
function checkCandidate(text: string, match: RegExpExecArray, followsCard: boolean, findings: Findings): boolean {
  const [written, gap] = match;
  const before = textBefore(text, match.index, CONTEXT_CHARS);
  const after = text.slice(endOf(match), endOf(match) + CONTEXT_CHARS);
  if (gap === undefined ? isPieceOfValue(before, after) : !followsCard && continuesGroups(before, gap)) return false;
  const kind = kindBefore(text, match.index);
  const isCalledCard = kind === "card" || CARD_WORD.test(before) || CARD_DETAIL.test(after);
  // In "card for the booking: …" the last word is not what the groups of digits are.
  const isSurelyCard = kind === "card" || (isCalledCard && gap !== undefined && kind === "reference");
  if (!isSurelyCard && (kind === "reference" || kind === "phone")) return false;
  if (gap === undefined && rulesOutUnbroken(kind)) return false;

  const digits = written.replace(/\D/g, "");
  const rest = gap !== undefined && after.startsWith(gap) ? after.slice(gap.length) : "";
  if (isCalledCard) {
    const fifthGroup = /^\d{3}(?!\d)/.exec(rest)?.[0];
    const isLonger = fifthGroup !== undefined && issuerOf(digits + fifthGroup) !== undefined;
    if (!isLonger && !issuerOf(digits)) return false;
    const number = isLonger ? written + gap + fifthGroup : written;
    if (isSurelyCard) findings.add("credit_card", () => [digitsValue(number)]);
    else findings.addCandidate("credit_card", number);
    return true;
  }
  if (gap?.includes("\n") || !isCommonCard(digits)) return false;
  const goesOn = /^\d{4}(?![/-])/.test(rest) || (gap === "-" && /^\d{4}/.test(rest));
  if (goesOn && !isCommonCard(rest.slice(0, written.length).replace(/\D/g, ""))) return false;
  findings.addCandidate("credit_card", written);
  return true;
}

function isCommonCard(digits: string): boolean {
  return COMMON_LENGTHS[issuerOf(digits) ?? ""] === digits.length;
}

/** Whether the digits are part of a decimal, a negative number, a path or a longer id. */
function isPieceOfValue(before: string, after: string): boolean {
  if (/(?:card|cc|pan|visa)s?[-_/]$/i.test(before)) return false;
  return /(?:\d[.:+]|[\w][-_/]|[\s:=,[(]-|^-)$/.test(before) || /^(?:\.(?!0(?!\d))\d|[-_][A-Za-z\d])/.test(after);
}

/** Whether the groups of digits began earlier, as in an IBAN, a UUID or a tracking number. */
function continuesGroups(before: string, gap: string): boolean {
  if (!before.endsWith(gap)) return false;
  const earlier = before.slice(0, -gap.length);
  return gap.trim() === ""
    ? /(?:(?<![\d/-])\d{4}|\b[A-Z]{2}\d\d(?: [A-Z]{4})?)$/.test(earlier)
    : /[\da-f]{3}$/i.test(earlier);
}

function rulesOutUnbroken(kind: FieldKind | undefined): boolean {
  return kind === "id" || kind === "cursor";
}

export function checkCardField(kind: FieldKind, value: string, findings: Findings): void {
  if (kind === "card" && !findings.isSettled("credit_card")) {
    const digits = /^\d(?:[ ./_+-]{0,3}\d){11,18}(?![\w])/.exec(value)?.[0].replace(/\D/g, "");
    if (digits !== undefined && issuerOf(digits)) findings.add("credit_card", () => [digitsValue(digits)]);
  } else if (kind === "reference" || kind === "phone") {
    if (/^[2-6][\d .-]{12,22}$/.test(value)) findings.ruleOut(value);
  } else if (rulesOutUnbroken(kind) && /^[2-6]\d{12,18}$/.test(value)) findings.ruleOut(value);
}
