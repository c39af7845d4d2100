/** sed, awk and jq, whose first operand is a script. */
import {
  type Invocation,
  isAmong,
  mayBeOption,
  type Parsed,
  parseOptions,
  type Reader,
  readCode,
  readWords,
  setOf,
  valuesGiven,
} from "./options.ts";
import type { Word } from "./words.ts";

const SCRIPT = setOf("-e --expression");
const SCRIPT_FILE = setOf("-f --file");
const IN_PLACE = setOf("-i -I --in-place");
const SED_VALUED = setOf("-e -f --expression --file");
const SED_PLAIN = setOf("-e -n -E -r -s -u -z -i --expression --quiet --regexp-extended --in-place");
const AWK_VALUED = setOf("-F -v -f");
const SED_STEP = /[\s\d$,;!{}~+=pPdDqQnNgGhHx]+|[aic](?:\\\n|[ \\])[^\n]*|s(?<delimiter>[/|#,:@!%])|\//y;
const SED_FLAGS = /[gpiImM\d]*[ \t]*(?=[\n;}]|$)/y;
/** A bracket in a regex. Whether a delimiter inside one ends the regex differs from one sed to another. */
const BRACKET = /\[(?!\^?\])(?:\[:\w+:\]|[^[\]\n])+\]/y;

/** Whether the script only edits its stream. `e` runs a command, and `r` and `w` open files. */
function onlyEdits(script: string): boolean {
  for (let at = 0; at < script.length; ) {
    SED_STEP.lastIndex = at;
    const step = SED_STEP.exec(script);
    if (!step) return false;
    at = SED_STEP.lastIndex;
    const delimiter = step.groups?.delimiter;
    if (step[0] === "/") at = endOf(script, at, "/", true);
    else if (delimiter) {
      SED_FLAGS.lastIndex = endOf(script, endOf(script, at, delimiter, true), delimiter, false);
      if (!SED_FLAGS.test(script)) return false;
      at = SED_FLAGS.lastIndex;
    }
    if (at > script.length) return false;
  }
  return true;
}

/** The position after the closing delimiter, or one past the script's end if there is none for certain. */
function endOf(script: string, start: number, delimiter: string, isRegex: boolean): number {
  for (let at = start; at < script.length && script[at] !== "\n"; at++) {
    if (script[at] === delimiter) return at + 1;
    if (script[at] === "\\" && script[at + 1] !== "\n") at++;
    else if (script[at] === "[" && isRegex) {
      BRACKET.lastIndex = at;
      if (BRACKET.exec(script)?.[0].includes(delimiter) ?? true) break;
      at = BRACKET.lastIndex - 1;
    }
  }
  return script.length + 1;
}

function noteScripts(
  { shell, name }: Invocation,
  scripts: readonly Word[],
  isPlain: (script: string) => boolean,
): void {
  shell.programs.add(name);
  for (const script of scripts) {
    if (script.text !== undefined && isPlain(script.text)) continue;
    shell.programs.add(`${name} (script)`);
    readCode(shell, script.values);
    if (!script.isOne) readWords(shell, [script]);
  }
}

function has({ options }: Parsed, names: ReadonlySet<string>): boolean {
  return options.some(({ name }) => isAmong(name, names));
}

export const sed: Reader = (invocation) => {
  const { shell, args } = invocation;
  // `-i.bak` is one option, and BSD's `-i ''` has an empty value.
  const words = args
    .filter(({ text }) => text !== "")
    .map((word) => (word.text?.match(/^-[nErsuz]*i./) ? { ...word, text: "-i" } : word));
  const parsed = parseOptions(words, SED_VALUED);
  const inline = has(parsed, SCRIPT) || has(parsed, SCRIPT_FILE) ? 0 : 1;
  const files = parsed.operands.slice(inline);
  noteScripts(invocation, [...valuesGiven(parsed, SCRIPT), ...parsed.operands.slice(0, inline)], onlyEdits);
  for (const { name } of parsed.options) if (!SED_PLAIN.has(name)) shell.programs.add(`sed ${name}`);
  if (parsed.operands.some(mayBeOption)) shell.programs.doubt();
  readWords(shell, [...files, ...valuesGiven(parsed, SCRIPT_FILE)]);
  if (has(parsed, IN_PLACE)) for (const path of files.flatMap(({ values }) => values)) shell.write(path);
  return undefined;
};

/** Whether it cannot run a command or open a file. gawk takes a file under /inet for a socket. */
function onlyPrints(program: string): boolean {
  const printAt = program.indexOf("print");
  const mayRedirect = printAt >= 0 && program.includes(">", printAt);
  return !mayRedirect && !/system|getline|ARGV|ENVIRON|SYMTAB|[|@]|\\\n/.test(program.replaceAll("||", ""));
}

export const awk: Reader = (invocation) => {
  const { shell, name, args } = invocation;
  const parsed = parseOptions(args, AWK_VALUED, true);
  const others = parsed.options.filter((option) => option.name !== "-F" && option.name !== "-v");
  for (const option of others) shell.programs.add(`${name} ${option.name}`);
  const inline = others.length > 0 ? 0 : 1;
  noteScripts(invocation, parsed.operands.slice(0, inline), onlyPrints);
  const files = others.length > 0 ? args : parsed.operands.slice(inline);
  if (files.some(({ values }) => values.some((path) => /^\/inet|\0/.test(path)))) shell.programs.doubt();
  readWords(shell, files);
  return undefined;
};

export const jq: Reader = ({ shell, args }) => {
  shell.programs.add("jq");
  const filter = args.find(({ text }) => !/^-[rcejnsSM]+$/.test(text ?? ""));
  const isFilter = filter?.isOne && !filter.text?.startsWith("-");
  const words = args.flatMap(({ values }) => values);
  if (words.some((word) => /(?<![\w./"-])env\b|\$ENV\b/.test(word))) shell.reads.add("$*");
  readWords(shell, isFilter ? args.filter((word) => word !== filter) : args);
  return undefined;
};
