/** Reads the verb, the subject and the server from a tool's name. */
import { describeTypo, POLICY_LIMITS } from "@headgate/policy";

const READS = wordSet(`get list search find read fetch query lookup retrieve describe show view download export
  select count browse load check`);
const SENDS = wordSet("send post publish share upload forward reply tweet invite notify submit");
const CHANGES = wordSet(`create update delete remove add set put write edit insert append move rename close cancel
  archive assign merge push save`);
/** These say that something is done, and not whether it reads. */
const OTHER_VERBS = wordSet("run execute exec call do make open start stop");

const MCP_NAME = /^(mcp__(.+?)__)(.+)$/is;
const WORD = /\p{Lu}?[\p{Ll}\p{Lo}\p{N}]+|\p{Lu}+(?!\p{Ll})\p{N}*/gu;

type Word = { readonly word: string; readonly start: number; readonly end: number };

export function wordSet(words: string): ReadonlySet<string> {
  return new Set(words.split(/\s+/));
}

/** The words in a tool's name. In `mcp__server__tool`, only those of the last part count. */
export function wordsOf(tool: string): Word[] {
  const skipped = MCP_NAME.exec(tool)?.[1]?.length ?? 0;
  return Array.from(tool.slice(skipped).matchAll(WORD), ({ 0: word, index }) => ({
    word: word.toLowerCase(),
    start: skipped + index,
    end: skipped + index + word.length,
  }));
}

export function serverOf(tool: string): string {
  return MCP_NAME.exec(tool)?.[2] ?? "";
}

/** The first verb in a name, which decides what the tool does: `get_post` reads, and `post_list` is taken to send. */
export function verbOf(tool: string): (Word & { readonly does: "read" | "send" | "change" }) | undefined {
  const verb = wordsOf(tool).find(({ word }) => READS.has(word) || SENDS.has(word) || CHANGES.has(word));
  return verb && { ...verb, does: READS.has(verb.word) ? "read" : SENDS.has(verb.word) ? "send" : "change" };
}

/** The first word that is not a verb, in the singular. `glob` is set if the name begins with it. */
export function subjectOf(tool: string): { readonly subject: string; readonly glob: string | undefined } {
  const words = wordsOf(tool);
  const at = words.findIndex(({ word }) => ![READS, SENDS, CHANGES, OTHER_VERBS].some((verbs) => verbs.has(word)));
  const [found, next] = [words[at], words[at + 1]];
  if (!found) return { subject: tool.toLowerCase(), glob: undefined };
  if (at > 0) return { subject: found.word.replace(/(?<=..[^sui])s$/, ""), glob: undefined };
  return { subject: found.word, glob: next && globOf(tool.slice(0, next.start), "*") };
}

/**
 * A glob that matches a name literally. Globs have no escapes, and a policy trims them, but a class of one character
 * stands for itself.
 */
export function globOf(literal: string, ending: "*" | "" = ""): string | undefined {
  const plain = literal.replace(/[*?[]|^\s|\s$/g, "[$&]");
  // A name that would be refused as a typo, such as one with a comma, needs classes. `?` matches what no class can
  // show.
  const escaped = literal.replace(/\W/gu, (character) => (/[^ -~]|[!\]]/.test(character) ? "?" : `[${character}]`));
  const glob = [plain + ending, escaped + ending].find((each) => describeTypo(each, "glob") === undefined);
  return literal !== "" && glob && glob.length <= POLICY_LIMITS.globCharsMax ? glob : undefined;
}
