/** Scans a tool's output for secrets and personal data. This is the package's entry point for detection. */

import { checkCardField, findCards } from "./detect/card.ts";
import { findArgumentSecrets, findCommandSecrets } from "./detect/command-line.ts";
import { findPersonInProse, PersonRecord } from "./detect/person.ts";
import { findPrivateKeys } from "./detect/private-key.ts";
import { checkSecretField, findSecrets } from "./detect/secret.ts";
import { checkSsnField, findSsns } from "./detect/ssn.ts";
import { TenantPatterns } from "./detect/tenant-patterns.ts";
import { VendorTokens } from "./detect/vendor-tokens.ts";
import { type FieldKind, type FieldSink, kindBefore } from "./field-kinds.ts";
import { Findings, type FoundValue } from "./findings.ts";
import { base64Runs, decodeLayers, LAYERS_MAX } from "./read/encodings.ts";
import { embeddedLiterals, type Literal, mayContainLiteral, parseLiteral } from "./read/literal.ts";
import { readPairs } from "./read/pairs.ts";
import { readStructure, type Visitor } from "./read/structure.ts";
import { readInserts, readTables } from "./read/tables.ts";
import { plainText, splitAtStyles, withoutLineNumbers } from "./read/terminal.ts";

/** No built-in finding fits in fewer characters. */
const TEXT_CHARS_MIN = 11;
const FIELD_CHARS_MAX = 8192;

/** A tenant's own tag, and the RE2 pattern that finds it. */
export type TagPattern = { readonly tag: string; readonly pattern: string };

/**
 * Returns the sorted, distinct tags of an output. `json` is its valid JSON text, exactly as the agent sent it. It
 * throws if that is nested too deeply.
 */
export async function scan(json: string, patterns: readonly TagPattern[]): Promise<string[]> {
  return [...(await find(json, patterns, new Findings("tags"))).keys()].sort();
}

/** Scans as `scan` does, and returns the values of all findings, by tag. */
export function findValues(json: string, patterns: readonly TagPattern[]) {
  return find(json, patterns, new Findings("values"));
}

async function find(
  json: string,
  patterns: readonly TagPattern[],
  findings: Findings,
): Promise<ReadonlyMap<string, readonly FoundValue[]>> {
  const vendorTokens = new VendorTokens(findings);
  new OutputReader(findings, vendorTokens, new TenantPatterns(patterns, findings)).read(json);
  await vendorTokens.search();
  return findings.close();
}

/** Decodes an output layer by layer, and passes each text and each named field to the detectors. */
class OutputReader {
  readonly #findings: Findings;
  readonly #vendorTokens: VendorTokens;
  readonly #patterns: TenantPatterns;
  readonly #sink: FieldSink<PersonRecord>;
  readonly #visitors: Visitor[] = [];
  /**
   * Texts that contain literals are queued here. If they were read at once, each layer would add its nesting to the
   * call stack.
   */
  readonly #unread: { text: string; kind: FieldKind | undefined; layer: number }[] = [];

  constructor(findings: Findings, vendorTokens: VendorTokens, patterns: TenantPatterns) {
    this.#findings = findings;
    this.#vendorTokens = vendorTokens;
    this.#patterns = patterns;
    this.#sink = {
      openRecord: () => new PersonRecord(findings),
      field: (record, kind, value, readWhole) => this.#field(record, kind, value, readWhole),
      closeRecord: (record) => record.close(),
    };
  }

  read(json: string): void {
    const { value, end } = parseLiteral(json, 0);
    if (value === undefined) throw new Error(`The output is not JSON, or is nested too deeply, at character ${end}`);
    // The lines of a key may be strings of their own, as in a notebook or a patch.
    if (typeof value !== "string") findPrivateKeys(json, this.#findings);
    this.#literal(value, undefined, 0);
    for (let next = this.#unread.pop(); next; next = this.#unread.pop()) this.#mixed(next.text, next.kind, next.layer);
  }

  #literal(literal: Literal, kind: FieldKind | undefined, layer: number): void {
    this.#visitors[layer] ??= {
      text: (text, textKind) => this.#text(text, textKind, layer),
      command: (items) => findArgumentSecrets(items, this.#findings),
    };
    readStructure(literal, kind, this.#sink, this.#visitors[layer]);
  }

  #field(record: PersonRecord, kind: FieldKind, written: string, readWhole?: () => string): void {
    const value = plainText(written.slice(0, FIELD_CHARS_MAX)).trim();
    if (value === "") return;
    const whole = this.#findings.keepsValues ? () => plainText(readWhole?.() ?? written).trim() : undefined;
    checkSsnField(kind, value, this.#findings);
    checkCardField(kind, value, this.#findings);
    checkSecretField(kind, value, whole, this.#findings);
    record.add(kind, value, whole);
  }

  #text(written: string, kind: FieldKind | undefined, layer: number): void {
    this.#patterns.search(written);
    if (written.length < TEXT_CHARS_MIN && this.#patterns.settled) return;
    const plain = plainText(written);
    if (plain !== written) this.#vendorTokens.collect(splitAtStyles(written) ?? "");
    const text = withoutLineNumbers(plain);
    if (text !== written) this.#patterns.search(text);
    findPrivateKeys(text, this.#findings);
    if (layer === LAYERS_MAX) this.#detect(text);
    else if (mayContainLiteral(text)) this.#unread.push({ text, kind, layer });
    else this.#prose(text, kind, layer);
  }

  #mixed(text: string, kind: FieldKind | undefined, layer: number): void {
    // Literals and the prose between them share no character, so no layer is longer than the one above it.
    let proseStart = 0;
    for (const { value, start, end } of embeddedLiterals(text)) {
      this.#prose(text.slice(proseStart, start), undefined, layer);
      this.#literal(value, start === 0 ? kind : kindBefore(text, start), layer + 1);
      proseStart = end;
    }
    this.#prose(text.slice(proseStart), proseStart === 0 ? kind : undefined, layer);
  }

  #prose(text: string, kind: FieldKind | undefined, layer: number): void {
    // Text that only looks encoded, such as "100%536-90-4399", would lose its finding if only its decoding were read.
    this.#detect(text);
    const { decoded, layers } = decodeLayers(text, LAYERS_MAX - layer);
    if (layers > 0) this.#literal(decoded, kind, layer + layers);
    else for (const run of base64Runs(text)) this.#literal(run.decoded, kind, layer + 1);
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
