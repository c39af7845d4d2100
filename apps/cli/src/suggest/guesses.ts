/**
 * Guesses an app's labels and exposure from its names and outputs. Where they say little, a guess leans towards
 * tracking a read.
 */
import { CLASSIFICATIONS, type Classification, compileGlobs, POLICY_LIMITS } from "@headgate/policy";
import type { Group, Tool } from "./grouping.ts";
import { globOf, verbOf, wordSet, wordsOf } from "./names.ts";

/** A guess at one field of an app. With no value, the reason says why the field is left out. */
export type Guess = { readonly field: string; readonly value?: string | string[]; readonly reason: string };

const RESTRICTED = wordSet("vault secret credential password payroll salary patient medical ehr");
const CONFIDENTIAL = wordSet(`crm salesforce sfdc hubspot zendesk customer contact lead hr employee workday billing
  invoice payment stripe finance contract legal drive gdrive sharepoint dropbox db database sql postgres mysql
  snowflake bigquery mail email gmail outlook inbox`);
const OPEN = wordSet("web weather wikipedia news");
const PUBLISHERS = wordSet("pastebin gist twitter tweet reddit mastodon linkedin facebook blog wordpress web http");
const MESSENGERS = wordSet("mail email gmail outlook smtp sendgrid sms twilio whatsapp telegram webhook");

const SHOWN_CHARS_MAX = 60;

export function quoted(name: string): string {
  return JSON.stringify(name.length > SHOWN_CHARS_MAX ? `${name.slice(0, SHOWN_CHARS_MAX)}...` : name);
}

export function guessesFor(group: Group, tagClasses: ReadonlyMap<string, Classification>): Guess[] {
  const reads = group.tools.filter(mayRead);
  const exposure = exposureOf(group);
  if (reads.length === 0) {
    return [
      { field: "classification", reason: "no tool looks like a read, so this is only a destination" },
      ...exposure,
    ];
  }
  return [classificationOf(group, tagClasses), ...sourceToolsOf(group, reads), ...exposure];
}

function mayRead({ tool, tags }: Tool): boolean {
  return tags.length > 0 || (verbOf(tool)?.does ?? "read") === "read";
}

function wordAmong(words: ReadonlySet<string>, names: readonly string[]): string | undefined {
  const found = names.flatMap(wordsOf).find(({ word }) => words.has(word) || words.has(word.replace(/s$/, "")));
  return found?.word;
}

function classificationOf({ name, tools }: Group, tagClasses: ReadonlyMap<string, Classification>): Guess {
  const field = "classification";
  const names = [name, ...tools.map(({ tool }) => tool)];
  const tags = tools.flatMap(({ tool, tags }) => tags.map((tag) => ({ tool, tag })));
  for (const value of CLASSIFICATIONS.slice(1).reverse()) {
    const tagged = tags.find(({ tag }) => tagClasses.get(tag) === value);
    if (tagged) return { field, value, reason: `${quoted(tagged.tag)} was found in outputs of ${quoted(tagged.tool)}` };
    const word = value !== "internal" && wordAmong(value === "restricted" ? RESTRICTED : CONFIDENTIAL, names);
    if (word) return { field, value, reason: `a name has the word ${quoted(word)}` };
  }
  const word = tags.length === 0 && wordAmong(OPEN, [name]);
  if (word) return { field, value: "public", reason: `${quoted(word)} suggests what anyone can read` };
  return { field, value: "internal", reason: "neither the names nor the outputs say more" };
}

function sourceToolsOf({ tools }: Group, reads: readonly Tool[]): Guess[] {
  const write = tools.find((tool) => !mayRead(tool));
  if (!write) return [];
  const field = "source_tools";
  const wanted = reads.map(({ tool }) => {
    const verb = verbOf(tool);
    return verb?.does === "read" ? globOf(tool.slice(0, verb.end), "*") : globOf(tool);
  });
  const value = [...new Set(wanted.filter((glob) => glob !== undefined))];
  const matches = value.length <= POLICY_LIMITS.listEntriesMax && compileGlobs(value);
  if (!matches || !reads.every(({ tool }) => matches(tool))) {
    return [{ field, reason: "the reads do not fit in a list, so every tool counts as one" }];
  }
  return [{ field, value, reason: `${quoted(write.tool)} looks like a write. Add any read that was not seen` }];
}

function exposureOf({ name, tools }: Group): Guess[] {
  const field = "exposure";
  for (const [value, words] of [
    ["public", PUBLISHERS],
    ["external", MESSENGERS],
  ] as const) {
    for (const { tool } of tools) {
      const does = verbOf(tool)?.does;
      const word = (does === "send" || (does === "change" && value === "public")) && wordAmong(words, [name, tool]);
      if (!word) continue;
      const reason = `${quoted(tool)} looks like a send, by ${quoted(word)}. This holds for every call to the app: an exposure rule can narrow it`;
      return [{ field, value, reason }];
    }
  }
  const sender = tools.find(({ tool }) => verbOf(tool)?.does === "send");
  return sender ? [{ field, reason: `${quoted(sender.tool)} looks like a send. Can it reach outsiders?` }] : [];
}
