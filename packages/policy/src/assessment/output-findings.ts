/**
 * Works out what policies look for in a tool's output, and extracts it. The recorder does the extraction, so that the
 * decider never sees the text.
 */

import type { OutputFindings, WrittenFingerprints } from "@headgate/schemas";
import { CallReader, type ParsedOutput, parseValuePath } from "../arguments/call-reader.ts";
import type { JsonObject } from "../arguments/json.ts";
import type { CompiledPolicy } from "../language/compile.ts";
import { conjunctionOf, matchResource } from "../language/guard.ts";
import type { ItemNameSelector, ResourceTest, TrustedFieldSelector } from "../language/selectors.ts";
import { fingerprintsOf, startOf, TermSet } from "../provenance/fingerprints.ts";
import { namesIn } from "../provenance/item-names.ts";
import { provenanceLimits } from "../provenance/limits.ts";
import { type Fingerprint, isDistinctive, isIdentifier } from "../provenance/terms.ts";
import { termsIn } from "../provenance/text-terms.ts";

/** What some policies look for in one tool's outputs. It is plain JSON, since it travels through the log. */
export type OutputSelectors = {
  readonly resources: readonly ResourceTest[];
  readonly names: readonly ItemNameSelector[];
  readonly fields: readonly TrustedFieldSelector[];
  readonly asksOrigins: boolean;
  readonly asksForText: boolean;
};

/** A tool's output, taken apart for extraction. */
export type ScannedOutput = {
  /** Null if the output came without them. */
  readonly arguments: JsonObject | null;
  /** Null if it is too large to take apart. */
  readonly result: ParsedOutput | null;
  /** Every text in the output that a model would read. */
  readonly texts: readonly string[];
};

/** The fingerprint functions for a session's terms and for the names of stored items. */
export type Fingerprinters = { readonly ofTerm: Fingerprint; readonly ofName: Fingerprint };

function distinct<Entry extends { readonly entryDigest: string }>(selectors: readonly Entry[]): Entry[] {
  return [...new Map(selectors.map((selector) => [selector.entryDigest, selector])).values()];
}

/** What these policies look for in this tool's outputs, or null if they look for nothing. */
export function outputSelectorsOf(
  policies: readonly CompiledPolicy[],
  tool: string,
  route: string,
): OutputSelectors | null {
  if (!policies.some(({ hasSelectors }) => hasSelectors)) return null;
  const placed = policies.map((policy) => ({ policy, toolPolicy: policy.forTool(tool, route) }));
  const hasSelectors = placed.map(({ toolPolicy }) => toolPolicy.selectors);
  const resources = hasSelectors.flatMap((selectors) => selectors.resources).filter(({ access }) => access !== "send");
  const items = hasSelectors
    .flatMap((selectors) => selectors.items)
    .filter(({ use, itemNames }) => use === "reads" || itemNames.result);
  const fields = distinct(hasSelectors.flatMap(({ trustedFields }) => trustedFields));
  const asksForText = placed.some(
    ({ policy, toolPolicy: { isUntrusted, selectors } }) =>
      policy.testsOrigins &&
      (isUntrusted ||
        selectors.resources.some(({ labels }) => labels.isUntrusted) ||
        selectors.items.some(({ use }) => use === "reads")),
  );
  const asksOrigins = policies.some((policy) => policy.testsOrigins);
  if (resources.length + items.length === 0 && !asksOrigins) return null;
  return {
    resources: distinct(resources.map(({ entryDigest, guard, isOnResult }) => ({ entryDigest, guard, isOnResult }))),
    names: distinct(items.map(({ itemNames }) => itemNames)),
    fields,
    asksOrigins,
    asksForText,
  };
}

/** Runs the selectors on an output. Each result is listed under the digest of its policy entry. */
export function extractFindings(
  selectors: OutputSelectors,
  output: ScannedOutput,
  { ofTerm, ofName }: Fingerprinters,
): OutputFindings {
  const args = output.arguments;
  const reader = new CallReader({ arguments: args && (() => args), result: output.result });
  const resources = selectors.resources.filter(({ isOnResult }) => isOnResult || args);
  const isHit = new Set(resources.filter(({ guard }) => matchResource(guard, reader) === "hit"));
  const echoes = selectors.asksOrigins ? echoesIn(reader) : null;
  return {
    hits: [...isHit].map(({ entryDigest }) => entryDigest),
    misses: resources.filter((each) => !isHit.has(each)).map(({ entryDigest }) => entryDigest),
    names: selectors.names.filter(({ result }) => result || args).map((each) => namesIn(each, reader, ofName)),
    trusted: trustedFields(selectors.fields, reader, args && echoes, ofTerm),
    written: selectors.asksOrigins ? writtenIn(echoes, ofTerm) : null,
    untrusted: selectors.asksForText && args && echoes ? untrustedText(output.texts, echoes, ofTerm) : null,
  };
}

/** Whether the findings depend on the output itself, and not only on the call's arguments. */
export function needsResult({ resources, names, fields, asksForText }: OutputSelectors): boolean {
  return (
    asksForText || fields.length > 0 || resources.some((each) => each.isOnResult) || names.some((each) => each.result)
  );
}

/**
 * The terms in the call's arguments, or null if those are too large. Tools repeat what they are given, and such an echo
 * must not vouch for a value.
 */
function echoesIn(reader: CallReader): ReadonlySet<string> | null {
  const { texts, keysWithAddresses } = reader.read(parseValuePath("param", "*"));
  const all = [...texts, ...keysWithAddresses];
  if (all.reduce((sum, text) => sum + text.length, 0) > provenanceLimits.textCharsMax) return null;
  const echoes = new Set<string>();
  for (const text of new Set(all)) for (const term of termsIn(text)) echoes.add(term);
  return echoes;
}

function writtenIn(echoes: ReadonlySet<string> | null, fingerprint: Fingerprint): WrittenFingerprints {
  const terms = [...(echoes ?? [])].filter(isDistinctive);
  const isPartial = !echoes || terms.length > provenanceLimits.writtenFingerprintsMax;
  return { fingerprints: isPartial ? [] : fingerprintsOf(terms, fingerprint), isPartial };
}

/** Fingerprints each trusted field. All the fields of one output share the space that a session has for them. */
function trustedFields(
  fields: readonly TrustedFieldSelector[],
  reader: CallReader,
  echoes: ReadonlySet<string> | null,
  fingerprint: Fingerprint,
): OutputFindings["trusted"] {
  let room = provenanceLimits.poolFingerprintsMax.trusted;
  return fields.map((field) => {
    const isTrusted = echoes && room > 0 && conjunctionOf(field.when).mustHold(reader);
    const fingerprints = isTrusted ? fingerprintsOf(trustedTerms(field, reader, echoes, room), fingerprint) : [];
    room -= fingerprints.length;
    return { entryDigest: field.entryDigest, fingerprints };
  });
}

function trustedTerms(
  { fields, as }: TrustedFieldSelector,
  reader: CallReader,
  echoes: ReadonlySet<string>,
  room: number,
): Set<string> {
  const found = new TermSet(room);
  const read = fields.map((path) => reader.read(parseValuePath("result", path, as)));
  for (const text of new Set(read.flatMap(({ texts, keysWithAddresses }) => [...texts, ...keysWithAddresses]))) {
    for (const term of termsIn(text)) if (!echoes.has(term) && !found.add(term)) return found.terms;
  }
  return found.terms;
}

function untrustedText(
  texts: readonly string[],
  echoes: ReadonlySet<string>,
  fingerprint: Fingerprint,
): OutputFindings["untrusted"] {
  const { poolFingerprintsMax } = provenanceLimits;
  const [identifiers, words] = [new TermSet(poolFingerprintsMax.identifiers), new TermSet(poolFingerprintsMax.words)];
  const whole = texts.join("\n");
  const text = startOf(whole);
  for (const term of termsIn(text)) {
    if (!echoes.has(term)) (isIdentifier(term) ? identifiers : words).add(term);
    if (!identifiers.isComplete && !words.isComplete) break;
  }
  return {
    identifiers: fingerprintsOf(identifiers.terms, fingerprint),
    words: fingerprintsOf(words.terms, fingerprint),
    isPartial: !identifiers.isComplete || !words.isComplete || text.length < whole.length,
  };
}

/**
 * Whether recorded findings have a result for each of these selectors. A condition on the arguments is settled at the
 * call, and matters here only to whether the text is untrusted.
 */
export function coversSelectors(
  findings: OutputFindings | null,
  selectors: OutputSelectors,
  hadArguments: boolean,
): boolean {
  const { resources, names, fields, asksOrigins, asksForText } = selectors;
  const isDue = (isOnResult: boolean) => isOnResult || (asksForText && hadArguments);
  const isIn = (results: readonly { readonly entryDigest: string }[] | undefined, entryDigest: string) =>
    results?.some((result) => result.entryDigest === entryDigest);
  // If the arguments are missing, or too large to tell what the output echoes, no policy gets the text's fingerprints.
  const hasText = findings?.untrusted || findings?.written?.isPartial || !hadArguments;
  return Boolean(
    resources.every(
      ({ entryDigest, isOnResult }) =>
        !isDue(isOnResult) || findings?.hits.includes(entryDigest) || findings?.misses.includes(entryDigest),
    ) &&
      names.every(({ entryDigest, result }) => !isDue(result !== undefined) || isIn(findings?.names, entryDigest)) &&
      fields.every(({ entryDigest }) => isIn(findings?.trusted, entryDigest)) &&
      (!asksOrigins || findings?.written) &&
      (!asksForText || hasText),
  );
}
