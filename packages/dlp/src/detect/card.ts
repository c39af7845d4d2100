import cardValidator from "card-validator";
import { digitsValue, type Findings } from "../findings.ts";
import { type Label, labelBefore } from "../labels.ts";
import { endOf, matchFrom, textBefore } from "../matches.ts";

const GAP = String.raw`(?:[-._+/]|\s{1,3}| - |--)`;
/** Unbroken, in halves, in fours, or 4-6-5 as American Express and Diners print it. */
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

/** Luhn's check comes first because the library, which knows the issuers' ranges, takes microseconds a number. */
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
    if (judgeCandidate(text, match, followsCard, findings)) cardEnd = endOf(match);
  }
}

/** Gives whether the digits are a card's, so that the groups after them start a number of their own. */
function judgeCandidate(text: string, match: RegExpExecArray, followsCard: boolean, findings: Findings): boolean {
  const [written, gap] = match;
  const before = textBefore(text, match.index, CONTEXT_CHARS);
  const after = text.slice(endOf(match), endOf(match) + CONTEXT_CHARS);
  if (gap === undefined ? isPieceOfValue(before, after) : !followsCard && continuesGroups(before, gap)) return false;
  const label = labelBefore(text, match.index);
  const isCalledCard = label === "card" || CARD_WORD.test(before) || CARD_DETAIL.test(after);
  // In "card for the booking: …" the last word is not what the groups of digits are.
  const isSurelyCard = label === "card" || (isCalledCard && gap !== undefined && label === "reference");
  if (!isSurelyCard && (label === "reference" || label === "phone")) return false;
  if (gap === undefined && explainsUnbroken(label)) return false;

  const digits = written.replace(/\D/g, "");
  const rest = gap !== undefined && after.startsWith(gap) ? after.slice(gap.length) : "";
  if (isCalledCard) {
    const fifthGroup = /^\d{3}(?!\d)/.exec(rest)?.[0];
    const isLonger = fifthGroup !== undefined && issuerOf(digits + fifthGroup) !== undefined;
    if (!isLonger && !issuerOf(digits)) return false;
    const number = isLonger ? written + gap + fifthGroup : written;
    if (isSurelyCard) findings.add("credit_card", () => [digitsValue(number)]);
    else findings.suspect("credit_card", number);
    return true;
  }
  if (gap?.includes("\n") || !isCommonCard(digits)) return false;
  const goesOn = /^\d{4}(?![/-])/.test(rest) || (gap === "-" && /^\d{4}/.test(rest));
  if (goesOn && !isCommonCard(rest.slice(0, written.length).replace(/\D/g, ""))) return false;
  findings.suspect("credit_card", written);
  return true;
}

function isCommonCard(digits: string): boolean {
  return COMMON_LENGTHS[issuerOf(digits) ?? ""] === digits.length;
}

/** Digits of a decimal, a negative number, a path or a longer id. */
function isPieceOfValue(before: string, after: string): boolean {
  if (/(?:card|cc|pan|visa)s?[-_/]$/i.test(before)) return false;
  return /(?:\d[.:+]|[\w][-_/]|[\s:=,[(]-|^-)$/.test(before) || /^(?:\.(?!0(?!\d))\d|[-_][A-Za-z\d])/.test(after);
}

/** The groups began earlier, as in an IBAN, a UUID or a tracking number. */
function continuesGroups(before: string, gap: string): boolean {
  if (!before.endsWith(gap)) return false;
  const earlier = before.slice(0, -gap.length);
  return gap.trim() === ""
    ? /(?:(?<![\d/-])\d{4}|\b[A-Z]{2}\d\d(?: [A-Z]{4})?)$/.test(earlier)
    : /[\da-f]{3}$/i.test(earlier);
}

function explainsUnbroken(label: Label | undefined): boolean {
  return label === "id" || label === "cursor";
}

export function judgeCardField(label: Label, value: string, findings: Findings): void {
  if (label === "card" && !findings.isSettled("credit_card")) {
    const digits = /^\d(?:[ ./_+-]{0,3}\d){11,18}(?![\w])/.exec(value)?.[0].replace(/\D/g, "");
    if (digits !== undefined && issuerOf(digits)) findings.add("credit_card", () => [digitsValue(digits)]);
  } else if (label === "reference" || label === "phone") {
    if (/^[2-6][\d .-]{12,22}$/.test(value)) findings.explain(value);
  } else if (explainsUnbroken(label) && /^[2-6]\d{12,18}$/.test(value)) findings.explain(value);
}
