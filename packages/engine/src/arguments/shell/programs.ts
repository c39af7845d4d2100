/** What common programs do with their arguments. Of any other, every word may be a path that it reads. */
import { posix } from "node:path";
import { find } from "./find.ts";
import { git } from "./git.ts";
import {
  type Invocation,
  isAmong,
  mayBeOption,
  noteRunning,
  parseOptions,
  type Reader,
  readCode,
  readWords,
  setOf,
  valuesGiven,
} from "./options.ts";
import { awk, jq, sed } from "./scripts.ts";
import type { Shell } from "./shell.ts";
import type { Word } from "./words.ts";

const WITH_SUBCOMMANDS = setOf(
  "gh npm pnpm yarn bun deno cargo go pip pip3 uv poetry docker kubectl helm terraform aws",
);
const INTERPRETERS = /^(?:python[\d.]*|node|deno|bun|ruby|perl|php|lua|osascript|pwsh)$/;
const NO_OPTIONS = setOf("");
const OUTPUT = setOf("-o --output");

function writeWords(shell: Shell, words: readonly Word[]): void {
  for (const { values } of words) for (const path of values) shell.write(path);
}

export const anyProgram: Reader = ({ shell, name, args, input }) => {
  const subcommand = WITH_SUBCOMMANDS.has(name) ? args[0]?.text : undefined;
  shell.programs.add(subcommand && !subcommand.startsWith("-") ? `${name} ${subcommand}` : name);
  readWords(shell, args);
  if (INTERPRETERS.test(posix.basename(name))) readCode(shell, [...args.flatMap(({ values }) => values), ...input]);
  return undefined;
};

/** It shows nothing of what its operands hold. An option's value may still be a file that it reads. */
function namesOnly({ shell, name, args }: Invocation): readonly Word[] {
  shell.programs.add(name);
  const { options, operands } = parseOptions(args, setOf("--files0-from"));
  readWords(shell, [
    ...options.flatMap(({ value }) => value ?? []),
    ...operands.filter(({ values }) => values.some((value) => value.startsWith("--"))),
  ]);
  return operands;
}

const looks: Reader = (invocation) => void namesOnly(invocation);
const changes: Reader = (invocation) => void writeWords(invocation.shell, namesOnly(invocation));

const copies: Reader = (invocation) => {
  const { shell, name, args } = invocation;
  shell.programs.add(name);
  const folderOption = setOf("-t --target-directory");
  const parsed = parseOptions(args, folderOption);
  const [folder] = valuesGiven(parsed, folderOption);
  const target = folder ?? parsed.operands.at(-1);
  const sources = parsed.operands.filter((word) => word !== target || !word.isOne || parsed.operands.length === 1);
  readWords(shell, sources);
  if (name === "mv") writeWords(shell, sources);
  for (const path of target?.values ?? []) {
    if (!folder && !/(?:^|\/)(?:\.{0,2}|~)$/.test(path)) shell.write(path);
    for (const source of sources.flatMap(({ values }) => values)) shell.write(`${path}/${posix.basename(source)}`);
  }
  return undefined;
};

/** With no file and only these options, it prints some of the lines that it is given. */
function filter(harmless: RegExp, reader: Reader = anyProgram): Reader {
  return (invocation) => {
    reader(invocation);
    return invocation.args.every(({ text }) => harmless.test(text ?? "?")) ? invocation.input : undefined;
  };
}

/** The values of these options are counts and separators, and no paths. */
function withText(valued: string): Reader {
  const texts = setOf(valued);
  return ({ shell, name, args }) => {
    shell.programs.add(name);
    const { options, operands } = parseOptions(args, texts);
    readWords(shell, [...options.flatMap((option) => (!texts.has(option.name) && option.value) || []), ...operands]);
    return undefined;
  };
}

const sort: Reader = (invocation) => {
  const parsed = parseOptions(invocation.args, setOf("-o -k -t --output"));
  noteRunning(invocation.shell, "sort", invocation.args, setOf("--compress-program"));
  writeWords(invocation.shell, valuesGiven(parsed, OUTPUT));
  return anyProgram(invocation);
};

/** Its second operand is its output. */
const converts: Reader = (invocation) => {
  writeWords(invocation.shell, parseOptions(invocation.args, setOf("-f -s -w -l -c -g")).operands.slice(1));
  return anyProgram(invocation);
};

const PATTERN = setOf("-e --regexp");
const PATTERN_FILE = setOf("-f --file --files");
const SEARCH_TEXT = "-e -A -B -C -m --regexp --exclude --exclude-dir --color --max-count";

function search(valued: string, running: string): Reader {
  const [texts, runs] = [setOf(SEARCH_TEXT), setOf(running)];
  const takesValue = setOf(`${SEARCH_TEXT.replace("--color", "")} -f --file ${valued}`);
  return ({ shell, name, args, input }) => {
    shell.programs.add(name);
    const parsed = parseOptions(args, takesValue);
    noteRunning(shell, name, args, runs);
    const has = (names: ReadonlySet<string>) => parsed.options.some((option) => isAmong(option.name, names));
    const [first] = parsed.operands;
    const isPattern = first?.isOne && !has(PATTERN) && !parsed.options.some((option) => PATTERN_FILE.has(option.name));
    // A pattern that turns out to be an option only makes a pattern of the next operand.
    const files = parsed.operands.slice(isPattern && !first.values.some((value) => /^-./.test(value)) ? 1 : 0);
    const given = parsed.options.flatMap((option) => (option.value && !texts.has(option.name) ? [option.value] : []));
    readWords(shell, [...files, ...given]);
    if (parsed.operands.some(mayBeOption)) return undefined;
    if (has(setOf("-l --files-with-matches")) && (files.length > 0 || name === "rg")) {
      return ["./*", ...[...files, ...given].flatMap(({ values }) => values)];
    }
    return files.length === 0 && parsed.options.every((option) => /^-[viEF]$/.test(option.name)) && name !== "rg"
      ? input
      : undefined;
  };
}

const CURL_FILES = setOf("-T -K -b -E --upload-file --config --cookie --cert --key --netrc-file");
const CURL_VALUED = new Set([...CURL_FILES, ...OUTPUT, ...setOf("-d -F -H -X -u -A -e -w -m -x -D -c")]);

/** Only some of its words name files, so that a download can be told from an upload. */
const curl: Reader = ({ shell, args }) => {
  shell.programs.add("curl");
  const parsed = parseOptions(args, CURL_VALUED);
  readWords(shell, valuesGiven(parsed, CURL_FILES));
  writeWords(shell, valuesGiven(parsed, OUTPUT));
  if (parsed.operands.some(mayBeOption)) shell.reads.doubt();
  for (const value of [...parsed.options.flatMap((option) => option.value ?? []), ...parsed.operands].flatMap(
    ({ values }) => values,
  )) {
    const path = /^(?:file:|[^\s=@<:{]*=?[@<])([^;]*)/is.exec(value)?.[1];
    if (path !== undefined) for (const each of path.split(",")) shell.read(each.replaceAll('"', ""));
    if (value.startsWith("\0") || /^file:.*[%{]/is.test(value)) shell.reads.doubt();
  }
  return undefined;
};

const printenv: Reader = ({ shell, args }) => {
  shell.programs.add("printenv");
  const names = parseOptions(args, NO_OPTIONS).operands.flatMap(({ values }) => values);
  for (const name of names.length > 0 && !names.includes("") ? names : ["*"]) shell.reads.add(`$${name}`);
  return undefined;
};

const dd: Reader = (invocation) => {
  const values = invocation.args.flatMap((word) => word.values);
  for (const value of values) if (value.startsWith("of=")) invocation.shell.write(value.slice(3));
  return anyProgram(invocation);
};

/** What it prints is as good as `stand`, given only such arguments. */
function prints(stand: string, harmless: RegExp, reader: Reader): Reader {
  return (invocation) => {
    reader(invocation);
    return invocation.args.every(({ text }) => harmless.test(text ?? "?")) ? [stand] : undefined;
  };
}

const each = (names: string, reader: Reader) => [...setOf(names)].map((name) => [name, reader] as const);

export const PROGRAMS: ReadonlyMap<string, Reader> = new Map([
  ...each("ls stat du df mkdir rmdir which basename dirname realpath readlink sleep kill tr uname whoami id", looks),
  ...each("rm touch chmod chown truncate tee", changes),
  ...each("cp mv ln", copies),
  ...each("head tail", filter(/^(?:-n|-?\d+|-n\d+)$/, withText("-n -c"))),
  ["cut", withText("-b -c -d -f")],
  ...each("grep egrep fgrep", search("--include", "")),
  ...each("awk gawk mawk", awk),
  ["rg", search("-g -t -T -r --glob --iglob --type --replace", "--pre --hostname-bin")],
  ["cat", filter(/^-$/)],
  ["sort", filter(/^-[urnz]+$/, sort)],
  ["uniq", filter(/^-[ud]$/, converts)],
  ["xxd", converts],
  ["wc", prints("0", /^-[lwcm]$/, looks)],
  ["seq", prints("0", /^\d+$/, looks)],
  ["nproc", prints("0", /^--all$/, looks)],
  ["date", prints("0", /^(?:-u|\+(?:%[YmdHMSFTs][-_:T]?)+)$/, anyProgram)],
  ["mktemp", prints("/tmp/tmp.XXXXXXXXXX", /^-d$/, looks)],
  ["printenv", printenv],
  ["curl", curl],
  ["dd", dd],
  ["find", find],
  ["git", git],
  ["jq", jq],
  ["sed", sed],
]);
