/** The handler for `find`, which works out the paths that it may match and the commands that it runs on them. */

import { ANY_HIDDEN } from "./globs.ts";
import { type Handler, mayBeOption, readWords } from "./options.ts";
import { setOf, type Word } from "./results.ts";
import { substituted } from "./wrappers.ts";

const RUNS = setOf("-exec -execdir -ok -okdir");
const WRITES = setOf("-fprint -fprint0 -fprintf -fls");
const NAMES = setOf("-name -iname");
const PATHS = setOf("-path -ipath -wholename -regex -iregex");
const NEGATIONS = setOf("! -not");

export const find: Handler = (invocation) => {
  const { shell, args, run } = invocation;
  shell.recordProgram("find");
  const words = args.filter(({ text }, at) => at > 0 || !/^-[HLP]$/.test(text ?? ""));
  const start = words.findIndex(({ text }) => /^[-(!]/.test(text ?? ""));
  const roots = words.slice(0, start < 0 ? undefined : start);
  const { tests, commands } = split(words.slice(roots.length));
  const isValue = (word: Word, at: number) => word.isOne && NAMES.has(tests[at - 1]?.text ?? "");
  if (roots.some(mayBeOption) || tests.some((word, at) => mayBeOption(word) && !isValue(word, at))) {
    shell.programs.markUncertain();
  }

  const folders = roots.length > 0 ? roots.flatMap(({ values }) => values) : ["."];
  const names = namesIn(withoutPruned(tests));
  shell.spend(folders.join().length * names.length + folders.length * names.join().length);
  const found = folders
    .flatMap((folder) => [folder, ...names.map((name) => `${folder}/${name}`)])
    .filter((path) => path !== ".");
  for (const [at, { text = "" }] of tests.entries()) {
    if (WRITES.has(text)) for (const path of tests[at + 1]?.values ?? []) shell.write(path);
    if (text === "-delete") for (const path of found) shell.write(path);
    if (text === "-files0-from") readWords(shell, tests.slice(at + 1, at + 2));
  }
  for (const command of commands) {
    // An unknown word could be the `;`, and what follows it could be another action.
    if (command.some(({ text, values }) => text === undefined && values.some((value) => /^[;+\0]$/.test(value)))) {
      shell.programs.markUncertain();
    }
    run(command.map((word) => substituted(invocation, word, "{}", found)));
  }
  const printsPaths =
    commands.length === 0 && !tests.some(({ text = "" }) => /^-(?:f?printf|f?ls|files0-from)$/.test(text));
  return printsPaths ? found : undefined;
};

function split(expression: readonly Word[]): { tests: Word[]; commands: Word[][] } {
  const tests: Word[] = [];
  const commands: Word[][] = [];
  let command: Word[] | null = null;
  for (const word of expression) {
    if (command && (word.text === ";" || (word.text === "+" && command.at(-1)?.text === "{}"))) command = null;
    else if (command) command.push(word);
    else if (RUNS.has(word.text ?? "")) {
      tests.push(word);
      command = [];
      commands.push(command);
    } else tests.push(word);
  }
  return { tests, commands };
}

/**
 * Drops a leading `-prune` branch. In `-name a -prune -o -name b -print`, no action applies to what that branch finds.
 */
function withoutPruned(tests: readonly Word[]): readonly Word[] {
  const texts = tests.map(({ text }) => text ?? "");
  const actionAt = texts.findIndex((text) => RUNS.has(text) || /^-(?:f?print[0f]?|f?ls|delete)$/.test(text));
  const end = texts.findLastIndex((text, at) => at < actionAt && /^-or?$/.test(text) && texts[at - 1] === "-prune") + 1;
  const count = (mark: string) => texts.slice(0, end).filter((text) => text === mark).length;
  return count("(") === count(")") ? tests.slice(end) : tests;
}

/** The globs that whatever is found must match. Unlike the shell's, find's `*` takes hidden files too. */
function namesIn(tests: readonly Word[]): string[] {
  const texts = tests.map(({ text }) => text ?? "");
  const names = tests
    .filter((_, at) => NAMES.has(texts[at - 1] ?? "") && !NEGATIONS.has(texts[at - 2] ?? ""))
    .flatMap(({ values }) => values);
  const isWidened = texts.some(
    (text, at) =>
      (/^(?:-o|-or|,)$/.test(text) && !(NAMES.has(texts[at + 1] ?? "") && NAMES.has(texts[at - 2] ?? ""))) ||
      (NEGATIONS.has(text) && texts[at + 1] === "("),
  );
  if (names.length > 0 && !isWidened && !names.includes("*")) return names;
  // A test of the whole path may be aimed at a hidden file.
  const aimed = tests
    .filter(
      (_, at) => PATHS.has(texts[at - 1] ?? "") && !NEGATIONS.has(texts[at - 2] ?? "") && texts[at + 1] !== "-prune",
    )
    .flatMap(({ values }) =>
      values.map((path) => path.replace(/^.*\//s, "").replace(/^\.\*/, "*").replace(/[\\$]/g, "")),
    );
  return [...names, ...aimed, "*", ANY_HIDDEN];
}
