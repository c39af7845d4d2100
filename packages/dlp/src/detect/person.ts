/** Finds personal data: records that join a person to private details, and such details in prose. */

import { isValidIBAN } from "ibantools";
import { isPossiblePhoneNumber } from "libphonenumber-js";
import type { FieldKind } from "../field-kinds.ts";
import { digitsValue, type Findings, type FoundValue } from "../findings.ts";
import { eachMatch, endOf, matchFrom, someMatch, textBefore } from "../matches.ts";
import { isPlaceholder } from "./placeholder.ts";

const MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\\.?";
const DAY = String.raw`\d\d?(?:st|nd|rd|th)?`;
const DATE = String.raw`(?:(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?|(?:19|20)\d\d[01]\d[0-3]\d|\d\d?[-/.]\d\d?[-/.]\d{2,4}|${DAY}[ -](?:of )?${MONTH},?[ -]\d{4}|${MONTH} ${DAY},? \d{4})`;
const EMAIL = /(?<![\w.+-])([\w.+-]{1,64})@[a-z\d-]{1,63}\.[a-z\d.-]{2}/gi;
const WHOLE_EMAIL = new RegExp(`${EMAIL.source}(?:[a-z\\d.-]{0,190}[a-z\\d])?`, "gi");
const SHARED_MAILBOX =
  /^(?:info|contact|hello|support|help|sales|office|admin|team|billing|service|press|booking|reservation|no-?reply)s?$/i;
const FIRM =
  /\b(?:inc|llc|ltd|gmbh|corp|corporation|company|co|plc|group|bank|hotel|restaurant|cafe|store|university)\b/i;
const STREET = /^(?=.{0,80}\d)(?=.{0,80}\p{L}{3})[^\s@=(){}]+,? [^@=(){}]+$/u;
const DOCUMENT_NUMBER = /^(?=(?:\D{0,8}\d){5})[A-Z\d](?:[ .-]?[A-Z\d]){5,19}(?![\w-])/;
const DATE_VALUE = new RegExp(`^${DATE}`, "i");

const isName = (value: string): boolean => /^\p{L}[\p{L}\p{M}.,' -]{1,60}$/u.test(value) && !isPlaceholder(value);
const hasPersonalEmail = (text: string): boolean =>
  someMatch(EMAIL, text, ([, mailbox = ""]) => !SHARED_MAILBOX.test(mailbox));

/** What a value must look like to count, so that a schema or a blank form is no person. */
const SHAPES: Partial<Record<FieldKind, (value: string) => boolean>> = {
  name: (value) => /^[^a-z]| /.test(value) && isName(value),
  personName: isName,
  email: hasPersonalEmail,
  phone: (value) => /^[+(]{0,2}\d(?:[ ()./-]{0,3}\d){6,14}(?!\d)/.test(value),
  address: (value) => STREET.test(value),
  homeAddress: (value) => STREET.test(value),
  birthDate: (value) => DATE_VALUE.test(value),
  bankAccount: (value) => /^\d{6,17}$/.test(value) || isValidIBAN(value.replaceAll(" ", "")),
  pay: (value) => /^\D{0,4}[1-9][\d,. ]{2}/.test(value),
  health: (value) => /^[\p{L}\d][^{}()=;]{2}/u.test(value) && !isPlaceholder(value),
  governmentId: (value) => DOCUMENT_NUMBER.test(value) && !DATE_VALUE.test(value) && !isPlaceholder(value),
  business: () => true,
};
const CONTACTS: readonly FieldKind[] = ["email", "phone", "address"];
const PRIVATE: readonly FieldKind[] = ["birthDate", "homeAddress", "bankAccount", "pay", "health"];
const VALUE_CHARS_MAX = 200;

/**
 * Collects the kinds of personal data in one object, row or run of lines, and tags the output if they identify a
 * person.
 */
export class PersonRecord {
  readonly #findings: Findings;
  #kinds: Set<FieldKind> | undefined;
  #values: FoundValue[] | undefined;

  constructor(findings: Findings) {
    this.#findings = findings;
  }

  /** `readWhole` is given when every value is wanted, and not only the kinds. */
  add(kind: FieldKind, value: string, readWhole: (() => string) | undefined): void {
    if ((!readWhole && this.#kinds?.has(kind)) || !SHAPES[kind]?.(value.slice(0, VALUE_CHARS_MAX))) return;
    if (readWhole && kind !== "business") {
      this.#values ??= [];
      for (const found of valuesOfField(kind, readWhole())) this.#values.push(found);
    }
    this.#kinds ??= new Set();
    this.#kinds.add(kind === "name" && FIRM.test(value) ? "business" : kind);
  }

  close(): void {
    if (this.#isPersonal()) this.#findings.add("PII", () => this.#values ?? []);
  }

  #isPersonal(): boolean {
    const kinds = this.#kinds;
    if (kinds === undefined) return false;
    if (kinds.has("governmentId")) return true;
    if (kinds.size < 2) return false;
    const isNamed = kinds.has("personName") || (kinds.has("name") && !kinds.has("business"));
    const contacts = CONTACTS.filter((kind) => kinds.has(kind)).length;
    if (isNamed) return contacts >= 2 || PRIVATE.some((kind) => kinds.has(kind));
    // Without a name, an account or a salary may be a firm's or a job advert's.
    return contacts >= 1 && (kinds.has("birthDate") || kinds.has("health") || kinds.has("homeAddress"));
  }
}

const wordValue = (text: string): FoundValue => ({ text, match: "word" });

/**
 * The values to mask for a field. An e-mail address or a phone number may occur elsewhere without the rest of its
 * field.
 */
function valuesOfField(kind: FieldKind, value: string): FoundValue[] {
  const variants = kind === "email" || kind === "phone" ? contactsIn(value) : [];
  if (kind === "phone" || kind === "bankAccount") variants.push(digitsValue(value));
  return [wordValue(value), ...variants.map((variant): FoundValue => ({ ...variant, role: "variant" }))];
}

/** The personal e-mail addresses and phone numbers of a text. */
function contactsIn(text: string, start = 0, end = text.length): FoundValue[] {
  // A margin keeps the ones at either end whole.
  const offset = Math.max(0, start - CONTACT_MARGIN_CHARS);
  const near = text.slice(offset, end + CONTACT_MARGIN_CHARS);
  const isInside = (match: RegExpExecArray): boolean => offset + endOf(match) > start && offset + match.index < end;
  const contacts: FoundValue[] = [];
  eachMatch(WHOLE_EMAIL, near, (match) => {
    if (isInside(match) && hasPersonalEmail(match[0])) contacts.push(wordValue(match[0]));
  });
  eachMatch(PHONE, near, (match) => {
    if (isInside(match) && isPossiblePhoneNumber(match[0], "US")) contacts.push({ text: match[0], match: "anywhere" });
  });
  return contacts;
}

const DOCUMENT =
  /\b(?:passport|driv(?:er'?s?|ing) licen[cs]e|national (?:id|insurance))(?: (?:number|no\.?|#))?(?: is)? #?(?=[A-Z\d])/gi;
const PRIVATE_DETAIL = new RegExp(
  String.raw`\b(?:(?:born(?: on)?|(dob|d\.o\.b\.?|date of birth|birth ?date))(?: is|:)? (${DATE})|(?:lives at|resides at|home address is) (?=\d{1,6} [a-z]))`,
  "gi",
);
const NAME_AT_END = /\b(\p{Lu}\p{Ll}+ \p{Lu}[\p{L}-]+)(?:'s|,| -)? \(?$/u;
/** An address ends with its sentence or its clause. The dot of "St." ends neither. */
const ADDRESS =
  /(?:(?! (?:and|with|but|since) )[^.;!?"\n]|\.(?=\S)|(?<=\b(?:[A-Z]|St|Ave?|Rd|Dr|Ln|Blvd|Apt|Ste|No))\.){1,160}/y;
const PHONE = /(?<![\w+])(?:\+\d(?:[ ().-]{0,2}\d){7,14}|\(?\d{3}[ ).-]{1,2}\d{3}[ .-]\d{4})(?!\d)/g;
const NEAR_CHARS = 200;
const CONTACT_CHARS_MAX = 64;
const CONTACT_MARGIN_CHARS = 320;

/**
 * Finds personal data in prose. Prose has no fields, so only a named document's number counts, or a birth date or home
 * address that is tied to a person.
 */
export function findPersonInProse(text: string, findings: Findings): void {
  if (findings.isSettled("PII")) return;
  const isSettled = someMatch(DOCUMENT, text, (match) => {
    const after = text.slice(endOf(match), endOf(match) + 40);
    if (!SHAPES.governmentId?.(after)) return false;
    return findings.add("PII", () => [{ text: DOCUMENT_NUMBER.exec(after)?.[0] ?? "", match: "anywhere" }]);
  });
  if (!isSettled) findDetailsOfPeople(text, findings);
}

function findDetailsOfPeople(text: string, findings: Findings): void {
  let searchedTo = 0;
  let isNearContact = false;
  someMatch(PRIVATE_DETAIL, text, (match) => {
    const [, term, date] = match;
    if (endOf(match) + NEAR_CHARS > searchedTo) {
      const start = Math.max(0, match.index - NEAR_CHARS, searchedTo - CONTACT_CHARS_MAX);
      searchedTo = endOf(match) + 2 * NEAR_CHARS;
      const near = text.slice(start, searchedTo);
      isNearContact = hasPersonalEmail(near) || someMatch(PHONE, near, ([phone]) => isPossiblePhoneNumber(phone, "US"));
      if (isNearContact && findings.add("PII", () => contactsIn(text, start, searchedTo))) return true;
    }
    const before = textBefore(text, match.index, 48);
    // An encyclopedia writes "born" after a name, while a file on someone writes "DOB".
    if (!isNearContact && !(term !== undefined && NAME_AT_END.test(before))) return false;
    return findings.add("PII", () => [
      { text: date ?? matchFrom(ADDRESS, text, endOf(match))?.[0] ?? "", match: "anywhere" },
      { text: NAME_AT_END.exec(before.replace(/\b(?:was|is) $/, ""))?.[1] ?? "", match: "anywhere" },
    ]);
  });
}
