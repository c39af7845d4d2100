/** The handler for `git`: what each subcommand reads, writes, runs and prints. */

import { recordCredentialCommand } from "./credential-commands.ts";
import {
  type Handler,
  hasOption,
  lineOf,
  parseOptions,
  readWords,
  recordExecOptions,
  valuesGiven,
  valuesOf,
  writeInto,
  writeWords,
} from "./options.ts";
import { placeholder, setOf, type Word } from "./results.ts";
import type { ShellState } from "./shell.ts";
import type { Output } from "./words.ts";

const GLOBAL_FLAGS = setOf("-P --no-pager --no-optional-locks --version");
const GLOBAL_VALUED = setOf("-C -c --git-dir --work-tree --namespace --config-env");
/** Subcommands that show nothing of the contents of a path that they are given. */
const SHOWS_NO_FILE =
  setOf(`status check-ignore check-attr ls-files ls-tree rm branch switch merge-base describe remote rev-list
  rev-parse config clean reset restore update-index shortlog worktree`);
/** With one of these, `git log` and `git diff` name files and do not show them. */
const SUMMARIES = setOf("--stat --numstat --shortstat --name-only --name-status --quiet");
const PATCHES =
  /^(?:-[puUcLGS]|--(?:patch|unified|cc|word-diff|color-words|binary|dd|remerge-diff|diff-merges|check|interactive))/;
/** Subcommands that print the checkout's contents, even when they are given no path. */
const PRINTS_FILES = setOf("diff show archive cat-file format-patch grep bundle");
const PRINTS_PATCHES = setOf("stash diff-tree diff-index diff-files");
/** Commands that print the messages and authors of commits, unless a format asks only for ids or dates. */
const PRINTS_HISTORY =
  /^(?:log|whatchanged|reflog|shortlog|show-branch|range-diff|fast-export|notes|stash list|(?:rev-list|for-each-ref|tag|branch|cherry) (?:.* )?(?:--(?:format|pretty|oneline|header|verbose)\S*|-v+)|tag (?:.* )?-n\d*)(?: |$)/;
const CHECKOUT_VALUED =
  setOf(`-b -B -o -c -j -u --branch --origin --config --jobs --depth --filter --reference --template
  --shallow-since --separate-git-dir --upload-pack --name --reason`);
/** Settings that neither run a program nor name a server or a file. */
const PLAIN_SETTING =
  /^(?:user\.(?:name|email|signingkey)|branch\.[\w./-]+|init\.defaultbranch|(?:color|advice)\.[\w.]+|pull\.(?:rebase|ff)|push\.(?:default|autosetupremote)|fetch\.prune|(?:commit|tag)\.gpgsign|rebase\.auto\w+|rerere\.enabled|merge\.(?:ff|conflictstyle)|core\.(?:autocrlf|eol|filemode|ignorecase|quotepath|longpaths|sparsecheckout))$/i;
const PLAIN_ALIAS = /^(?:set )?alias\.\w+ (?:checkout|switch|branch|commit|status|log|diff)(?: -[\w-]+)*$/;
const CONFIG_VALUED = setOf("-f --file --blob --type --default --comment --value");
const CONFIG_CHANGES = setOf("-e --edit --unset --unset-all --remove-section --rename-section");
const RUNNING: Readonly<Record<string, string>> = {
  grep: "-O --open-files-in-pager",
  rebase: "-x --exec -s --strategy",
  merge: "-s --strategy",
  "cherry-pick": "--strategy",
  revert: "--strategy",
  archive: "--remote --exec",
  config: "-e --edit",
  init: "--template",
};
/** Options whose value is text, and no path. */
const TEXT: Readonly<Record<string, string>> = {
  commit: "-m --message --author --date --trailer",
  tag: "-m --message",
  stash: "-m --message",
  merge: "-m --message",
  show: "--format --pretty",
  shortlog: "--since --until --author",
  "rev-list": "--since --until --before --after",
  notes: "-m --message",
  log: "--before --after -S -G --grep --author --since --until --format --pretty",
  grep: "-e",
};
/** Subcommands whose operands are branches, tags and remotes more often than files. */
const TAKES_REFS = setOf("checkout push pull fetch merge rebase cherry-pick revert tag clone bisect");
const OUTPUT = setOf("--output");
const FILE_VALUED = "-F -L -f --file --output";
/** Commands that print one ref. No part of a ref's name can start with a dot or a dash, so `HEAD` can stand for any. */
const PRINTS_A_REF = /^(?:merge-base|describe|branch --show-current|rev-parse(?: --[a-z-]+)* HEAD$)/;
const LISTS_REFS =
  /^(?:branch|tag|rev-list|for-each-ref|symbolic-ref|worktree list|stash list|remote get-url|log(?!.* (?:-[pu]|--name|--patch))|config (?:--get )?(?:user|remote)\.|rev-parse(?: --(?:short|verify|abbrev-ref))* [\w@][^ ]*$)/;
const PRINTS_IDS = /^--\w+=(?:t?format:)?(?:%[hHtTpP]|%[ac][dtIs]|%\(\w+(?::short)?\)|[ -])+$/;
const LISTS_FILES =
  /^(?:ls-files(?: -[zm]| --(?:modified|cached|exclude-standard))*|ls-files (?:-o|--others) --exclude-standard|status (?:-s|--short|--porcelain)|grep -l|diff(?=.* --name-only))(?: --(?:cached|staged|name-only|relative|diff-filter=\w+)?| -z| [^-\s]\S*)*$/;

export const git: Handler = ({ shell, args }) =>
  shell.inSubshell(() => {
    const global = parseOptions(args, GLOBAL_VALUED, true);
    for (const { name, value } of global.options) {
      if (name === "-C" && value) shell.enter(value.values);
      else if (!GLOBAL_FLAGS.has(name))
        shell.recordProgram(`git ${name}`, name === "-c" && isPlainOverride(value?.text ?? ""));
    }
    const [first, ...rest] = global.operands;
    if (!first) return undefined;
    const subcommand = first.text ?? "";
    if (first.text === undefined) shell.programs.markUncertain();
    else shell.recordProgram(nameOf(subcommand, rest));
    recordCredentialCommand(shell, "git", global.operands);
    if (subcommand === "bisect" && !/^(?:start|good|bad|old|new|skip|reset|log)$/.test(rest[0]?.text ?? "")) {
      shell.recordProgram("git bisect run");
    }

    const optionsOf = (table: typeof TEXT) => (Object.hasOwn(table, subcommand) ? (table[subcommand] ?? "") : "");
    const texts = setOf(optionsOf(TEXT));
    const parsed = parseOptions(rest, setOf(`${optionsOf(TEXT)} ${FILE_VALUED}`));
    recordExecOptions(shell, `git ${subcommand}`, rest, setOf(optionsOf(RUNNING)));
    writeWords(shell, valuesGiven(parsed, OUTPUT));
    if (subcommand === "config") recordSetting(shell, rest);
    writeInto(shell, checkoutsOf(subcommand, rest));
    const hasPattern = subcommand === "grep" && parsed.operands[0]?.isOne && !parsed.options.some(({ value }) => value);
    const paths = parsed.options.flatMap(({ name, value }) => (value && !texts.has(name) ? [value] : []));
    const operands = parsed.operands
      .slice(hasPattern ? 1 : 0)
      .filter(({ text }) => !/^:(?:[!^]|\(exclude)/.test(text ?? ""));
    const showsPatch = parsed.options.some(({ name }) => PATCHES.test(name));
    const isSummary = subcommand === "log" || (/^(?:diff|show)$/.test(subcommand) && hasOption(parsed, SUMMARIES));
    const showsNoFile = (SHOWS_NO_FILE.has(subcommand) || isSummary) && !showsPatch && !operands.some(mayShowFile);
    readWords(shell, paths);
    if (!showsNoFile)
      shell.withDisclosure(TAKES_REFS.has(subcommand) ? "guessed" : "all", () => readWords(shell, operands));
    else if (isSummary) shell.withDisclosure("nothing", () => readWords(shell, operands));
    if (!/^(?:show|diff|log|blame|grep)$/.test(subcommand) && !showsNoFile) shell.makesCopies = true;
    const printsHistory = PRINTS_HISTORY.test(lineOf(global.operands)) && (showsPatch || !printsOnlyIds(rest));
    const printsFiles = PRINTS_FILES.has(subcommand) || (showsPatch && PRINTS_PATCHES.has(subcommand));
    if (printsFiles || printsHistory) for (const folder of shell.folders) shell.flow.recordRead(folder);
    return printedBy(global.operands, shell.folders);
  });

/** Whether an operand names a file in a commit. `git show --stat HEAD:.env` prints the file despite `--stat`. */
function mayShowFile({ text }: Word): boolean {
  return /^[^/]*:(?!\/\/)/.test(text ?? "") && !text?.includes("@");
}

/** The folders that the subcommand fills with a repository's files. */
function checkoutsOf(subcommand: string, args: readonly Word[]): string[] {
  const { operands } = parseOptions(args, CHECKOUT_VALUED);
  const action = `${subcommand} ${operands[0]?.text}`;
  if (action === "worktree add") return valuesOf(operands.slice(1, 2));
  if (subcommand !== "clone" && action !== "submodule add") return [];
  const targets = valuesOf(operands.slice(subcommand === "clone" ? 1 : 2));
  return targets.length > 0 ? targets : ["."];
}

function isPlainOverride(setting: string): boolean {
  return PLAIN_SETTING.test(setting.split("=")[0] ?? "") || /^core\.(?:pager=(?:cat)?|editor=true)$/.test(setting);
}

function recordSetting(shell: ShellState, args: readonly Word[]): void {
  const parsed = parseOptions(args, CONFIG_VALUED);
  const action = /^(?:get|list|set|unset|edit|\w+-section)$/.exec(parsed.operands[0]?.text ?? "")?.[0];
  const [key, value] = parsed.operands.slice(action ? 1 : 0);
  if (action === "get" || action === "list" || parsed.options.some(({ name }) => /^(?:--get|--list|-l)/.test(name)))
    return;
  if (!action && !value && (key?.isOne ?? true) && !hasOption(parsed, CONFIG_CHANGES)) return;
  const files = valuesGiven(parsed, setOf("-f --file"));
  if (files.length > 0) writeWords(shell, files);
  else if (!PLAIN_SETTING.test(key?.text ?? "") && !PLAIN_ALIAS.test(lineOf(parsed.operands)))
    shell.write(".git/config");
}

/** The name under which a subcommand is reported. `git remote` only lists, but `git remote update` fetches. */
function nameOf(subcommand: string, rest: readonly Word[]): string {
  const action = /^(?:remote|submodule)$/.test(subcommand) ? rest.find(({ text }) => text !== "-v") : undefined;
  const onlyLists = !action || /^(?:get-url|status)$/.test(action.text ?? "");
  return onlyLists ? `git ${subcommand}` : `git ${subcommand} ${action.values[0]}`;
}

function printsOnlyIds(args: readonly Word[]): boolean {
  const formats = valuesOf(args).filter((value) => /^--(?:format|pretty|oneline)/.test(value));
  return formats.length > 0 && formats.every((format) => PRINTS_IDS.test(format));
}

function printedBy(words: readonly Word[], folders: readonly string[]): Output | undefined {
  const line = lineOf(words);
  if (line === "rev-parse --show-toplevel") return folders;
  if (/^rev-parse --(?:absolute-)?git-(?:common-)?dir$/.test(line)) return [".git"];
  if (PRINTS_A_REF.test(line) && !/[=?]|--(?:prefix|sq|format)/.test(line.replace(/--(?:abbrev|short)=\d+/, "")))
    return ["HEAD"];
  const formats = valuesOf(words).filter((value) => /^--(?:format|pretty)/.test(value));
  if (LISTS_REFS.test(line) && formats.every((format) => PRINTS_IDS.test(format))) {
    if (!line.startsWith("log") || /--(?:format|pretty|oneline)/.test(line)) return [placeholder("git")];
  }
  // These list tracked files, which any search of the folder reads as well.
  if (!LISTS_FILES.test(line)) return undefined;
  return ["./*", ...valuesOf(words.slice(1)).filter((value) => !value.startsWith("-"))];
}
