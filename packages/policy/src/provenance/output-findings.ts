/** What policies ask of an output, and the answers. The recorder does this, so that the decider never sees the text. */
import type { OutputFindings, WrittenFingerprints } from "@headgate/schemas";
import type { JsonObject } from "../arguments/json.ts";
import { type Result, Subject, selectorOf } from "../arguments/subject.ts";
import type { CompiledPolicy } from "../index.ts";
import { conjunctionOf, matchResource } from "../language/guard.ts";
import type { FieldQuestion, NameQuestion, ResourceQuestion } from "../language/watch.ts";
import { printsOf, startOf, TermSet } from "./fingerprints.ts";
import { namesIn } from "./item-names.ts";
import { provenanceLimits } from "./limits.ts";
import { type Fingerprint, isDistinctive, isIdentifier } from "./terms.ts";
import { termsIn } from "./text-terms.ts";

/** Plain JSON. */
export type Questions = {
  readonly resources: readonly ResourceQuestion[];
  readonly names: readonly NameQuestion[];
  readonly fields: readonly FieldQuestion[];
  readonly asksOrigins: boolean;
  readonly asksForText: boolean;
};

export type Gleaned = {
  /** Null if the output came without them. */
  readonly arguments: JsonObject | null;
  /** Null if it is too large to take apart. */
  readonly result: Result | null;
  /** All that a model reads in it. */
  readonly texts: readonly string[];
};

/** For a session's terms, and for a store's names. */
export type Fingerprints = { readonly ofTerm: Fingerprint; readonly ofName: Fingerprint };

function distinct<Question extends { readonly entryDigest: string }>(questions: readonly Question[]): Question[] {
  return [...new Map(questions.map((question) => [question.entryDigest, question])).values()];
}

/** Null if these policies ask nothing of this tool's outputs. */
export function questionsOf(policies: readonly CompiledPolicy[], tool: string, route: string): Questions | null {
  if (!policies.some(({ watches }) => watches)) return null;
  const placed = policies.map((policy) => ({ policy, placement: policy.place(tool, route) }));
  const watches = placed.map(({ placement }) => placement.watch);
  const resources = watches.flatMap((watch) => watch.resources).filter(({ access }) => access !== "send");
  const items = watches
    .flatMap((watch) => watch.items)
    .filter(({ use, question }) => use === "reads" || question.result);
  const fields = distinct(watches.flatMap(({ trustedFields }) => trustedFields));
  const asksForText = placed.some(
    ({ policy, placement: { isUntrusted, watch } }) =>
      policy.asksOrigins &&
      (isUntrusted ||
        watch.resources.some(({ labels }) => labels.isUntrusted) ||
        watch.items.some(({ use }) => use === "reads")),
  );
  const asksOrigins = policies.some((policy) => policy.asksOrigins);
  if (resources.length + items.length === 0 && !asksOrigins) return null;
  return {
    resources: distinct(resources.map(({ entryDigest, guard, isOnResult }) => ({ entryDigest, guard, isOnResult }))),
    names: distinct(items.map(({ question }) => question)),
    fields,
    asksOrigins,
    asksForText,
  };
}

export function extractFindings(
  questions: Questions,
  output: Gleaned,
  { ofTerm, ofName }: Fingerprints,
): OutputFindings {
  const args = output.arguments;
  const subject = new Subject({ arguments: args && (() => args), result: output.result });
  const resources = questions.resources.filter(({ isOnResult }) => isOnResult || args);
  const isHit = new Set(resources.filter(({ guard }) => matchResource(guard, subject) === "hit"));
  const echoes = questions.asksOrigins ? echoesIn(subject) : null;
  return {
    hits: [...isHit].map(({ entryDigest }) => entryDigest),
    misses: resources.filter((each) => !isHit.has(each)).map(({ entryDigest }) => entryDigest),
    names: questions.names.filter(({ result }) => result || args).map((each) => namesIn(each, subject, ofName)),
    trusted: trustedFields(questions.fields, subject, args && echoes, ofTerm),
    written: questions.asksOrigins ? writtenIn(echoes, ofTerm) : null,
    untrusted: questions.asksForText && args && echoes ? untrustedText(output.texts, echoes, ofTerm) : null,
  };
}

/** Whether the answers hang on more than the call's arguments. */
export function asksOfResult({ resources, names, fields, asksForText }: Questions): boolean {
  return (
    asksForText || fields.length > 0 || resources.some((each) => each.isOnResult) || names.some((each) => each.result)
  );
}

/** Tools repeat what they are given, and that must not vouch for it. Null if there is too much to tell. */
function echoesIn(subject: Subject): ReadonlySet<string> | null {
  const { texts, keysWithAddresses } = subject.read(selectorOf("param", "*"));
  const all = [...texts, ...keysWithAddresses];
  if (all.reduce((sum, text) => sum + text.length, 0) > provenanceLimits.textCharsMax) return null;
  const echoes = new Set<string>();
  for (const text of new Set(all)) for (const term of termsIn(text)) echoes.add(term);
  return echoes;
}

function writtenIn(echoes: ReadonlySet<string> | null, fingerprint: Fingerprint): WrittenFingerprints {
  const terms = [...(echoes ?? [])].filter(isDistinctive);
  const isPartial = !echoes || terms.length > provenanceLimits.writtenPrintsMax;
  return { fingerprints: isPartial ? [] : printsOf(terms, fingerprint), isPartial };
}

/** All the fields of one output share the room that a session has for them. */
function trustedFields(
  fields: readonly FieldQuestion[],
  subject: Subject,
  echoes: ReadonlySet<string> | null,
  fingerprint: Fingerprint,
): OutputFindings["trusted"] {
  let room = provenanceLimits.poolPrintsMax.trusted;
  return fields.map((field) => {
    const isTrusted = echoes && room > 0 && conjunctionOf(field.when).mustHold(subject);
    const fingerprints = isTrusted ? printsOf(trustedTerms(field, subject, echoes, room), fingerprint) : [];
    room -= fingerprints.length;
    return { entryDigest: field.entryDigest, fingerprints };
  });
}

function trustedTerms(
  { fields, as }: FieldQuestion,
  subject: Subject,
  echoes: ReadonlySet<string>,
  room: number,
): Set<string> {
  const found = new TermSet(room);
  const read = fields.map((path) => subject.read(selectorOf("result", path, as)));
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
  const { poolPrintsMax } = provenanceLimits;
  const [identifiers, words] = [new TermSet(poolPrintsMax.identifiers), new TermSet(poolPrintsMax.words)];
  const whole = texts.join("\n");
  const text = startOf(whole);
  for (const term of termsIn(text)) {
    if (!echoes.has(term)) (isIdentifier(term) ? identifiers : words).add(term);
    if (!identifiers.isComplete && !words.isComplete) break;
  }
  return {
    identifiers: printsOf(identifiers.terms, fingerprint),
    words: printsOf(words.terms, fingerprint),
    isPartial: !identifiers.isComplete || !words.isComplete || text.length < whole.length,
  };
}
