import { isValidIBAN } from "ibantools";
import { isPossiblePhoneNumber } from "libphonenumber-js";
import type { Findings } from "../findings.ts";
import type { Label } from "../labels.ts";
import { endOf, someMatch, textBefore } from "../matches.ts";
import { isPlaceholder } from "./placeholder.ts";

const MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\\.?";
const DAY = String.raw`\d\d?(?:st|nd|rd|th)?`;
const DATE = String.raw`(?:(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?|(?:19|20)\d\d[01]\d[0-3]\d|\d\d?[-/.]\d\d?[-/.]\d{2,4}|${DAY}[ -](?:of )?${MONTH},?[ -]\d{4}|${MONTH} ${DAY},? \d{4})`;
const EMAIL = /(?<![\w.+-])([\w.+-]{1,64})@[a-z\d-]{1,63}\.[a-z\d.-]{2}/gi;
const SHARED_MAILBOX =
  /^(?:info|contact|hello|support|help|sales|office|admin|team|billing|service|press|booking|reservation|no-?reply)s?$/i;
const FIRM =
  /\b(?:inc|llc|ltd|gmbh|corp|corporation|company|co|plc|group|bank|hotel|restaurant|cafe|store|university)\b/i;
const STREET = /^(?=.{0,80}\d)(?=.{0,80}\p{L}{3})[^\s@=(){}]+,? [^@=(){}]+$/u;
const DOCUMENT_NUMBER = /^(?=(?:\D{0,8}\d){5})[A-Z\d](?:[ .-]?[A-Z\d]){5,19}(?![\w-])/;
const DATE_VALUE = new RegExp(`^${DATE}`, "i");

const isName = (value: string): boolean => /^\p{L}[\p{L}\p{M}.,' -]{1,60}$/u.test(value) && !isPlaceholder(value);
const holdsPersonalEmail = (text: string): boolean =>
  someMatch(EMAIL, text, ([, mailbox = ""]) => !SHARED_MAILBOX.test(mailbox));

/** What a value must look like to count, so that a schema or a blank form is no person. */
const SHAPES: Partial<Record<Label, (value: string) => boolean>> = {
  name: (value) => /^[^a-z]| /.test(value) && isName(value),
  personName: isName,
  email: holdsPersonalEmail,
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
const CONTACTS: readonly Label[] = ["email", "phone", "address"];
const PRIVATE: readonly Label[] = ["birthDate", "homeAddress", "bankAccount", "pay", "health"];
const VALUE_CHARS_MAX = 200;

/** The kinds of personal data that one object, row or run of lines joins. */
export class PersonRecord {
  #kinds: Set<Label> | undefined;

  add(label: Label, value: string): void {
    if (this.#kinds?.has(label) || !SHAPES[label]?.(value.slice(0, VALUE_CHARS_MAX))) return;
    this.#kinds ??= new Set();
    this.#kinds.add(label === "name" && FIRM.test(value) ? "business" : label);
  }

  isPersonal(): boolean {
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

const DOCUMENT =
  /\b(?:passport|driv(?:er'?s?|ing) licen[cs]e|national (?:id|insurance))(?: (?:number|no\.?|#))?(?: is)? #?(?=[A-Z\d])/gi;
const PRIVATE_DETAIL = new RegExp(
  String.raw`\b(?:(?:born(?: on)?|(dob|d\.o\.b\.?|date of birth|birth ?date))(?: is|:)? ${DATE}|(?:lives at|resides at|home address is) \d{1,6} [a-z])`,
  "gi",
);
const NAME_AT_END = /\b\p{Lu}\p{Ll}+ \p{Lu}[\p{L}-]+(?:'s|,| -)? \(?$/u;
const PHONE = /(?<![\w+])(?:\+\d(?:[ ().-]{0,2}\d){7,14}|\(?\d{3}[ ).-]{1,2}\d{3}[ .-]\d{4})(?!\d)/g;
const NEAR_CHARS = 200;
const CONTACT_CHARS_MAX = 64;

/** Prose has no fields, so it counts only for a named document's number, or a birth date or home tied to a person. */
export function findPersonInProse(text: string, findings: Findings): void {
  if (findings.has("PII")) return;
  const hasDocument = someMatch(DOCUMENT, text, (match) => {
    return SHAPES.governmentId?.(text.slice(endOf(match), endOf(match) + 40)) === true;
  });
  if (hasDocument || tiesDetailToPerson(text)) findings.add("PII");
}

function tiesDetailToPerson(text: string): boolean {
  let searchedTo = 0;
  return someMatch(PRIVATE_DETAIL, text, (match) => {
    // "Born" after a name is how an encyclopedia writes; "DOB" is how a file on someone does.
    if (match[1] !== undefined && NAME_AT_END.test(textBefore(text, match.index, 48))) return true;
    if (endOf(match) + NEAR_CHARS <= searchedTo) return false;
    const start = Math.max(0, match.index - NEAR_CHARS, searchedTo - CONTACT_CHARS_MAX);
    searchedTo = endOf(match) + 2 * NEAR_CHARS;
    const near = text.slice(start, searchedTo);
    return holdsPersonalEmail(near) || someMatch(PHONE, near, ([phone]) => isPossiblePhoneNumber(phone, "US"));
  });
}
