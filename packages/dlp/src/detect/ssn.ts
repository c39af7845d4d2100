/** Finds US Social Security numbers, and the taxpayer numbers that look like them. */

import { type FieldKind, kindBefore } from "../field-kinds.ts";
import { digitsValue, type Findings } from "../findings.ts";
import { eachMatch, endOf, someMatch, textBefore } from "../matches.ts";

const GROUPED = /(?<![A-Za-z\d])\d{3}([-._/]| {1,2}| - |--)\d\d\1\d{4}(?![A-Za-z\d])/g;
const NINE_DIGITS = String.raw`(?:\d(?:[ ._/+-]{0,3}\d){8}|\d{3}\W{1,3}\d\d\W{1,3}\d{4})(?![A-Za-z\d]|[.,-]\d)`;
const HAS_NINE_DIGITS = /\d(?:[\W_]{0,3}\d){8}/;
const NAME = String.raw`(?<![a-z])(?:ssns?|s\.s\.n|ss ?#|soc(?:ial|\.)?[ _+-]?sec(?:urity|\.)?(?:[ _+-]?(?:number|no|num|#))|social security(?= ?[:=\d]| is)|social(?= is))(?![a-z])`;
/** A few words may come between: "the SSN we have on file for Ann is 536904399". */
const NAMED_BEFORE = new RegExp(String.raw`${NAME}((?:(?![.;!?] [a-z])[^\d]){0,48}?)(${NINE_DIGITS})`, "gi");
const NAMED_AFTER = new RegExp(
  String.raw`(?<![\w.-])(${NINE_DIGITS}) (?:\(|is (?:\w{1,12}(?:'s)? ){1,2})${NAME}`,
  "gi",
);
/** Text that starts another field. Words may lie between the name and the number, but this may not. */
const OTHER_FIELD = /[,;&|\n][^A-Za-z]*[A-Za-z]|[$€£]\s*$|[A-Za-z]{2}[\w-]*[A-Z_-]$/;
const WHOLE_VALUE = new RegExp(`^[*\`#]*(${NINE_DIGITS})`);
/** Stored as a number, an SSN loses its leading zeros, and in a data frame it gains a ".0". */
const AS_NUMBER = /^([1-9]\d{6,8})(?:\.0)?(?![\w/-]|[.,]\d| \d)/;

/** The Social Security Administration issues no area 000, 666 or 9xx, no group 00 and no serial 0000. */
function isIssued(written: string): boolean {
  return /^(?!000|666|9)\d{3}(?!00)\d\d(?!0000)\d{4}$/.test(written.replace(/\D/g, ""));
}

export function findSsns(text: string, findings: Findings): void {
  if (findings.isSettled("SSN") || !HAS_NINE_DIGITS.test(text)) return;
  eachMatch(GROUPED, text, (match) => {
    if (!isIssued(match[0]) || !standsAlone(text, match)) return;
    if (!rulesOutSsn(kindBefore(text, match.index))) findings.addCandidate("SSN", match[0]);
  });
  const isSettled = someMatch(NAMED_BEFORE, text, ([, gap = "", digits = ""]) => {
    const kind = kindBefore(gap, gap.length);
    return (
      isIssued(digits) && !OTHER_FIELD.test(gap) && kind !== "id" && !rulesOutSsn(kind) && addSsn(digits, findings)
    );
  });
  if (!isSettled) someMatch(NAMED_AFTER, text, ([, digits = ""]) => isIssued(digits) && addSsn(digits, findings));
}

function addSsn(digits: string, findings: Findings): boolean {
  return findings.add("SSN", () => [digitsValue(digits)]);
}

/** False for a piece of something longer: a part number or version, a phone number, a row of figures. */
function standsAlone(text: string, match: RegExpExecArray): boolean {
  const before = textBefore(text, match.index, 6);
  const after = text.slice(endOf(match), endOf(match) + 6);
  if (/\+\d{1,3}[ .-]$/.test(before)) return false;
  if (match[1]?.trim() === "") return !/\d[ .,-]$/.test(before) && !/^(?:[.,-]\d| \d+(?![\d/-]))/.test(after);
  if (match[1] === ".") return !/\d[.-]$|\w[/@]$/.test(before) && !/^[.-]\d/.test(after);
  if (match[1] === "/" || match[1] === "_") return !/[/_.-]$/.test(before) && !/^[/_.-]\w/.test(after);
  return !/[\dA-Z]-$|\d\.$/.test(before) && !/^-[\dA-Z]/.test(after);
}

function rulesOutSsn(kind: FieldKind | undefined): boolean {
  return kind === "reference" || kind === "phone";
}

export function checkSsnField(kind: FieldKind, value: string, findings: Findings): void {
  if (kind === "ssn" || kind === "ssnHint") {
    const digits = WHOLE_VALUE.exec(value)?.[1] ?? (kind === "ssn" ? AS_NUMBER.exec(value)?.[1] : undefined);
    const padded = digits?.padStart(9, "0") ?? "";
    if (digits !== undefined && isIssued(padded)) {
      findings.add("SSN", () => [digitsValue(digits), { ...digitsValue(padded), role: "variant" }]);
    }
  }
  // This is an ITIN, the taxpayer number of a person who cannot have an SSN. An employer's number is grouped 2-7.
  if ((kind === "ssn" || kind === "taxId") && /^9\d\d-(?:5\d|6[0-5]|7\d|8[0-8]|9[0-24-9])-\d{4}\b/.test(value)) {
    findings.add("PII", () => [digitsValue(value.slice(0, 11))]);
  }
  if (rulesOutSsn(kind) && /^\d{3}\D+\d\d\D+\d{4}$/.test(value)) findings.ruleOut(value);
}
