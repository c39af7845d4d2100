import { noteRunning, parseOptions, type Reader, readWords, setOf, valuesGiven } from "./options.ts";
import type { Output, Word } from "./words.ts";

const GLOBAL_FLAGS = setOf("-P --no-pager --no-optional-locks --version");
const GLOBAL_VALUED = setOf("-C -c --git-dir --work-tree --namespace --config-env");
/** Given a path, these show nothing of what the file holds. */
const NAMES_ONLY = setOf("status check-ignore ls-files ls-tree rm branch switch merge-base describe remote rev-list");
const RUNNING: Readonly<Record<string, string>> = {
  grep: "-O --open-files-in-pager",
  rebase: "-x --exec -s --strategy",
  merge: "-s --strategy",
  "cherry-pick": "--strategy",
  revert: "--strategy",
};
/** Options whose value is text, and no path. */
const TEXT: Readonly<Record<string, string>> = {
  commit: "-m --message --author --date --trailer",
  tag: "-m --message",
  stash: "-m --message",
  merge: "-m --message",
  log: "-S -G --grep --author --since --until --format --pretty",
  grep: "-e",
};
const OUTPUT = setOf("--output");
const FILE_VALUED = "-F -L -f --file --output";
/** No part of a ref's name can start with a dot or a dash, so one stands for all. */
const PRINTS_A_REF = /^(?:merge-base|describe|branch --show-current|rev-parse(?: --[a-z-]+)* HEAD$)/;

export const git: Reader = ({ shell, args }) =>
  shell.apart(() => {
    const global = parseOptions(args, GLOBAL_VALUED, true);
    for (const { name, value } of global.options) {
      if (name === "-C" && value) shell.enter(value.values);
      else if (!GLOBAL_FLAGS.has(name)) shell.programs.add(`git ${name}`);
    }
    const [first, ...rest] = global.operands;
    if (!first) return undefined;
    const subcommand = first.text ?? "";
    if (first.text === undefined) shell.programs.doubt();
    else shell.programs.add(nameOf(subcommand, rest));

    const optionsOf = (table: typeof TEXT) => (Object.hasOwn(table, subcommand) ? (table[subcommand] ?? "") : "");
    const texts = setOf(optionsOf(TEXT));
    const parsed = parseOptions(rest, setOf(`${optionsOf(TEXT)} ${FILE_VALUED}`));
    noteRunning(shell, `git ${subcommand}`, rest, setOf(optionsOf(RUNNING)));
    for (const path of valuesGiven(parsed, OUTPUT).flatMap(({ values }) => values)) shell.write(path);
    if (subcommand === "config" && rest.length > 1 && !/^(?:--get|--list|-l)/.test(rest[0]?.text ?? "")) {
      shell.write(".git/config");
    }
    const hasPattern = subcommand === "grep" && parsed.operands[0]?.isOne && !parsed.options.some(({ value }) => value);
    const paths = parsed.options.flatMap(({ name, value }) => (value && !texts.has(name) ? [value] : []));
    readWords(shell, NAMES_ONLY.has(subcommand) ? paths : paths.concat(parsed.operands.slice(hasPattern ? 1 : 0)));
    return printedBy(global.operands, shell.folders);
  });

/** `git remote` only lists, but `git remote update` fetches. */
function nameOf(subcommand: string, rest: readonly Word[]): string {
  const action = subcommand === "remote" ? rest.find(({ text }) => text !== "-v") : undefined;
  return !action || action.text === "get-url" ? `git ${subcommand}` : `git remote ${action.values[0]}`;
}

function printedBy(words: readonly Word[], folders: readonly string[]): Output | undefined {
  const line = words.map(({ text }) => text ?? "?").join(" ");
  if (line === "rev-parse --show-toplevel") return folders;
  if (PRINTS_A_REF.test(line) && !/[=?]|--(?:prefix|sq|format)/.test(line.replace("--abbrev=0", ""))) return ["HEAD"];
  // Tracked files, which any search of the folder reads as well.
  if (!/^(?:ls-files(?: -z)?|diff(?: --cached| --staged)? --name-only)(?: [^-\s]\S*)*$/.test(line)) return undefined;
  return ["./*", ...words.slice(1).flatMap(({ values }) => values.filter((value) => !value.startsWith("-")))];
}
