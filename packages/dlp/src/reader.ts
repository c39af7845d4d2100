import { findCards, judgeCardField } from "./detect/card.ts";
import { findArgumentSecrets, findCommandSecrets } from "./detect/command-line.ts";
import { findPersonInProse, PersonRecord } from "./detect/person.ts";
import { findPrivateKeys } from "./detect/private-key.ts";
import { findSecrets, judgeSecretField } from "./detect/secret.ts";
import { findSsns, judgeSsnField } from "./detect/ssn.ts";
import type { TenantPatterns } from "./detect/tenant-patterns.ts";
import type { VendorTokens } from "./detect/vendor-tokens.ts";
import type { Findings } from "./findings.ts";
import { type Label, labelBefore } from "./labels.ts";
import { base64Runs, decodeLayers, LAYERS_MAX } from "./read/encodings.ts";
import type { FieldSink } from "./read/fields.ts";
import { embeddedLiterals, type Literal, mayHoldLiteral, parseLiteral } from "./read/literal.ts";
import { readPairs } from "./read/pairs.ts";
import { readStructure, type Visitor } from "./read/structure.ts";
import { readInserts, readTables } from "./read/tables.ts";
import { plainText, splitAtStyles, withoutLineNumbers } from "./read/terminal.ts";

/** No built-in finding fits in fewer characters. */
const TEXT_CHARS_MIN = 11;
const FIELD_CHARS_MAX = 8192;

/** Peels an output layer by layer, and shows each text and each labelled value to the detectors. */
export class Reader {
  readonly #findings: Findings;
  readonly #vendorTokens: VendorTokens;
  readonly #patterns: TenantPatterns;
  readonly #sink: FieldSink<PersonRecord>;
  readonly #visitors: Visitor[] = [];
  /** Texts that hold literals wait here. Read in place, each layer would add its nesting to the call stack. */
  readonly #unread: { text: string; label: Label | undefined; layer: number }[] = [];

  constructor(findings: Findings, vendorTokens: VendorTokens, patterns: TenantPatterns) {
    this.#findings = findings;
    this.#vendorTokens = vendorTokens;
    this.#patterns = patterns;
    this.#sink = {
      openRecord: () => new PersonRecord(findings),
      field: (record, label, value, readWhole) => this.#field(record, label, value, readWhole),
      closeRecord: (record) => record.close(),
    };
  }

  read(json: string): void {
    const { value, end } = parseLiteral(json, 0);
    if (value === undefined) throw new Error(`The output is not JSON, or is nested too deeply, at character ${end}`);
    // The lines of a key may be strings of their own, as in a notebook or a patch.
    if (typeof value !== "string") findPrivateKeys(json, this.#findings);
    this.#literal(value, undefined, 0);
    for (let next = this.#unread.pop(); next; next = this.#unread.pop()) this.#mixed(next.text, next.label, next.layer);
  }

  #literal(literal: Literal, label: Label | undefined, layer: number): void {
    this.#visitors[layer] ??= {
      text: (text, textLabel) => this.#text(text, textLabel, layer),
      command: (items) => findArgumentSecrets(items, this.#findings),
    };
    readStructure(literal, label, this.#sink, this.#visitors[layer]);
  }

  #field(record: PersonRecord, label: Label, written: string, readWhole?: () => string): void {
    const value = plainText(written.slice(0, FIELD_CHARS_MAX)).trim();
    if (value === "") return;
    const whole = this.#findings.keepsValues ? () => plainText(readWhole?.() ?? written).trim() : undefined;
    judgeSsnField(label, value, this.#findings);
    judgeCardField(label, value, this.#findings);
    judgeSecretField(label, value, whole, this.#findings);
    record.add(label, value, whole);
  }

  #text(written: string, label: Label | undefined, layer: number): void {
    this.#patterns.search(written);
    if (written.length < TEXT_CHARS_MIN && this.#patterns.settled) return;
    const plain = plainText(written);
    if (plain !== written) this.#vendorTokens.collect(splitAtStyles(written) ?? "");
    const text = withoutLineNumbers(plain);
    if (text !== written) this.#patterns.search(text);
    findPrivateKeys(text, this.#findings);
    if (layer === LAYERS_MAX) this.#detect(text);
    else if (mayHoldLiteral(text)) this.#unread.push({ text, label, layer });
    else this.#prose(text, label, layer);
  }

  #mixed(text: string, label: Label | undefined, layer: number): void {
    // Literals and the prose between them share no character, so no layer is longer than the one above it.
    let proseStart = 0;
    for (const { value, start, end } of embeddedLiterals(text)) {
      this.#prose(text.slice(proseStart, start), undefined, layer);
      this.#literal(value, start === 0 ? label : labelBefore(text, start), layer + 1);
      proseStart = end;
    }
    this.#prose(text.slice(proseStart), proseStart === 0 ? label : undefined, layer);
  }

  #prose(text: string, label: Label | undefined, layer: number): void {
    // Text that only looks encoded, such as "100%536-90-4399", would lose its finding if only its decoding were read.
    this.#detect(text);
    const { decoded, layers } = decodeLayers(text, LAYERS_MAX - layer);
    if (layers > 0) this.#literal(decoded, label, layer + layers);
    else for (const run of base64Runs(text)) this.#literal(run.decoded, label, layer + 1);
  }

  #detect(text: string): void {
    if (text.length < TEXT_CHARS_MIN) return;
    findSsns(text, this.#findings);
    findCards(text, this.#findings);
    findPersonInProse(text, this.#findings);
    findSecrets(text, this.#findings);
    findCommandSecrets(text, this.#findings);
    this.#vendorTokens.collect(text);
    readPairs(text, this.#sink);
    readTables(text, this.#sink);
    readInserts(text, this.#sink);
  }
}
