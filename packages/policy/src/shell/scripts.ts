/** Handlers for sed, awk and jq, whose first operand is a script. */
import { readCode } from "./code.ts";
import {
  type Handler,
  hasOption,
  type Invocation,
  lineOf,
  mayBeOption,
  parseOptions,
  readWords,
  valuesGiven,
  valuesOf,
} from "./options.ts";
import { isListing } from "./outputs.ts";
import { setOf, UNKNOWN, type Word } from "./results.ts";
import { replaced } from "./string-operations.ts";

const SCRIPT = setOf("-e --expression");
const SCRIPT_FILE = setOf("-f --file");
const IN_PLACE = setOf("-i -I --in-place");
const SED_VALUED = setOf("-e -f --expression --file");
const SED_PLAIN = setOf("-e -n -E -r -s -u -z -i --expression --quiet --regexp-extended --in-place");
const AWK_VALUED = setOf("-F -v -f");
/** Scripts that only drop parts of their input. */
const SED_SELECTS = /^(?:-[nE] )*(?:[\d,$]+[pd]|s([/|#])(?:(?!\1).)*\1\1g?)$/;
/** A script that replaces one plain text with another. */
const SED_REPLACES = /^s\/((?:[\w-]|\\\.)+)(\$)?\/([\w.-]*)\/(g)?$/;
const AWK_SELECTS = /^[^{]*\{ *print \$(?:\d+|NF)(?: *; *exit)? *;? *\}$/;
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

function recordScripts(
  { shell, name }: Invocation,
  scripts: readonly Word[],
  isPlain: (script: string) => boolean,
): void {
  shell.recordProgram(name);
  for (const script of scripts) {
    if (script.text !== undefined && isPlain(script.text)) continue;
    shell.recordProgram(`${name} (script)`);
    // Text that a script only matches or inserts is not a file.
    const opensNothing = script.values.every((value) => isPlain(value.replaceAll(UNKNOWN, "")));
    shell.withDisclosure(opensNothing ? "nothing" : "all", () => readCode(shell, script.values));
    if (!script.isOne) readWords(shell, [script]);
  }
}

export const sed: Handler = (invocation) => {
  const { shell, args } = invocation;
  // `-i.bak` is one option, and BSD's `-i ''` has an empty value.
  const words = args
    .filter(({ text }) => text !== "")
    .map((word) => (word.text?.match(/^-[nErsuz]*i./) ? { ...word, text: "-i" } : word));
  const parsed = parseOptions(words, SED_VALUED);
  const inline = hasOption(parsed, SCRIPT) || hasOption(parsed, SCRIPT_FILE) ? 0 : 1;
  const files = parsed.operands.slice(inline);
  recordScripts(invocation, [...valuesGiven(parsed, SCRIPT), ...parsed.operands.slice(0, inline)], onlyEdits);
  for (const { name } of parsed.options) if (!SED_PLAIN.has(name)) shell.recordProgram(`sed ${name}`);
  if (parsed.operands.some(mayBeOption)) shell.programs.markUncertain();
  readWords(shell, [...files, ...valuesGiven(parsed, SCRIPT_FILE)]);
  if (hasOption(parsed, IN_PLACE)) for (const path of files.flatMap(({ values }) => values)) shell.write(path);
  const [, pattern, end, replacement, all] = SED_REPLACES.exec(lineOf(args)) ?? [];
  if (pattern !== undefined && replacement !== undefined) {
    const operator = end ? "/%" : all ? "//" : "/";
    shell.spend(invocation.input.join().length * (1 + replacement.length));
    return invocation.input.flatMap((text) =>
      text.includes("\n") ? [UNKNOWN] : replaced(text, operator, pattern.replaceAll("\\", ""), replacement),
    );
  }
  return isListing(invocation.input) && SED_SELECTS.test(lineOf(args)) ? invocation.input : undefined;
};

/** Whether an awk program can neither run a command nor open a file. gawk takes a file under /inet for a socket. */
function onlyPrints(program: string): boolean {
  const printAt = program.indexOf("print");
  const mayRedirect = printAt >= 0 && program.includes(">", printAt);
  return !mayRedirect && !/system|getline|ARGV|ENVIRON|SYMTAB|[|@]|\\\n/.test(program.replaceAll("||", ""));
}

export const awk: Handler = (invocation) => {
  const { shell, name, args } = invocation;
  const parsed = parseOptions(args, AWK_VALUED, true);
  const others = parsed.options.filter((option) => option.name !== "-F" && option.name !== "-v");
  for (const option of others) shell.recordProgram(`${name} ${option.name}`);
  const inline = others.length > 0 ? 0 : 1;
  recordScripts(invocation, parsed.operands.slice(0, inline), onlyPrints);
  if (!onlyPrints(parsed.operands[0]?.text ?? "|")) readWords(shell, valuesGiven(parsed, setOf("-v")));
  const files = others.length > 0 ? args : parsed.operands.slice(inline);
  if (files.some(({ values }) => values.some((path) => /^\/inet|\0/.test(path)))) shell.programs.markUncertain();
  readWords(shell, files);
  const selects = files.length === 0 && AWK_SELECTS.test(parsed.operands[0]?.text ?? "");
  return selects && isListing(invocation.input) ? invocation.input : undefined;
};

const JQ_TEXT_PAIRS = setOf("--arg --argjson");
const JQ_FILE_PAIRS = setOf("--slurpfile --rawfile");
const JQ_FLAGS = /^(?:-[rcejnsSMCRaiP0]+|-[opI]=?\w+|--(?!from|split)[a-z-]+(?:=\w+)?|e|eval|eval-all)$/;
const JQ_ENVIRONMENT = /(?:(?<![\w./"$-])(?:str)?env(?:subst)?\b|\$ENV\b)(?:[.(](\w+))?/g;

/** Handles jq, and also yq, which takes the same arguments and can edit its files. */
export const jq: Handler = ({ shell, name, args, input }) => {
  shell.recordProgram(name);
  const files: Word[] = [];
  let filter: Word | undefined;
  let isFromFile = false;
  for (let at = 0, word = args[0]; word; word = args[++at]) {
    const text = word.text ?? "";
    const pair = args.slice(at + 1, at + 3);
    if ((JQ_TEXT_PAIRS.has(text) || JQ_FILE_PAIRS.has(text)) && pair.every(({ isOne }) => isOne)) {
      if (JQ_FILE_PAIRS.has(text)) files.push(...pair.slice(1));
      at += 2;
    } else if (/^(?:-[opI]|--indent)$/.test(text)) at++;
    else if (JQ_FLAGS.test(text)) continue;
    else if (text.startsWith("-")) isFromFile = true;
    else if (filter || isFromFile || !word.isOne) files.push(word);
    else filter = word;
  }
  const filters = isFromFile ? valuesOf(args) : (filter?.values ?? valuesOf(files));
  for (const [, variable] of filters.join(" ").matchAll(JQ_ENVIRONMENT)) shell.readVariable(variable ?? "*");
  readWords(shell, isFromFile ? args : files);
  if (name === "yq") {
    // Its filter may be left out, and may open files.
    if (filter && /^(?:[\w~/-]|\.\.?\/|\.\w+\/|\.env$)[\w./~-]*$/.test(filter.text ?? "")) readWords(shell, [filter]);
    if (filters.some((text) => /load|system|eval/.test(text))) {
      shell.recordProgram("yq (script)");
      readCode(shell, filters);
    }
    if (args.some(({ text }) => /^(?:-[a-zA-Z]*i[a-zA-Z]*|--inplace)$/.test(text ?? ""))) {
      for (const path of valuesOf(files)) shell.write(path);
    }
  }
  const text = filter?.text ?? "";
  if (/^\s*\{[^|]*\}\s*$/.test(text) && !/\}\s*[,.[]/.test(text)) return [`{${UNKNOWN}`];
  return files.length === 0 && isListing(input) && /^\.[\w.[\] |]*$/.test(text) ? input : undefined;
};
