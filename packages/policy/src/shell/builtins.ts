/** Handlers for the shell's built-in commands. These run no program, and so are not reported as one. */

import { mayBeFileText } from "./flow.ts";
import {
  type Handler,
  handlersFor,
  type Invocation,
  lineOf,
  mayBeOption,
  NO_OPTIONS,
  parseOptions,
  valuesGiven,
  valuesOf,
} from "./options.ts";
import { isListing } from "./outputs.ts";
import { hasUnknown, setOf, UNKNOWN } from "./results.ts";

const READ_VALUED = setOf("-a -d -i -n -N -p -t -u");

const changeFolder: Handler = ({ shell, name, args }) => {
  const [folder] = parseOptions(args, NO_OPTIONS).operands;
  shell.enter(folder?.values ?? [name === "popd" ? "-" : "~"]);
  return [""];
};

const declare: Handler = ({ shell, name, args }) => {
  const { options, operands } = parseOptions(args, NO_OPTIONS);
  const flags = options.map((option) => option.name);
  if (flags.includes("-f") || flags.includes("-F")) return undefined;
  // Any other flag makes a variable an alias or a number, or changes its case.
  if (flags.some((flag) => !/^-[aAgprx]$/.test(flag))) shell.markAllUncertain();
  if (operands.length === 0) shell.readVariable("*");
  for (const operand of valuesOf(operands)) {
    const [variable = "", value] = operand.split(/=(.*)/s);
    // Bash expands a quoted `name=(...)` once more.
    if (value?.startsWith("(") || (value?.startsWith(UNKNOWN) && name !== "export")) shell.programs.markUncertain();
    // A variable that is made read-only keeps the environment's value, whatever is assigned to it later.
    if (flags.includes("-p") || (value === undefined && (name === "readonly" || flags.includes("-r")))) {
      shell.readVariable(variable);
    }
    if (value === undefined && name !== "export") shell.variables.unset(variable);
    shell.assign(variable, value === undefined ? [] : [value]);
    if (name === "export" || flags.includes("-x")) shell.export(variable, [value ?? UNKNOWN]);
  }
  return [""];
};

const read: Handler = ({ shell, args, input }) => {
  const parsed = parseOptions(args, READ_VALUED);
  const isWholeLine = parsed.operands.length === 1 && parsed.options.every(isLineOption);
  const names = [...parsed.operands, ...valuesGiven(parsed, setOf("-a"))];
  const lines = isWholeLine || isListing(input) ? input.flatMap((all) => all.split("\n")) : [UNKNOWN];
  if (input.some(mayBeFileText)) shell.flow.capture();
  for (const { text } of names) shell.assign(text ?? UNKNOWN, lines);
};

function isLineOption({ name, value }: { name: string; value?: { text?: string } }): boolean {
  return name === "-r" || (name === "-d" && value?.text === "");
}

/** Handles `test` and `[`. Their `-v` takes a variable's name, and a subscript in that name may contain a command. */
const test: Handler = ({ shell, args }) => {
  for (const [at, word] of args.entries()) {
    const before = args[at - 1];
    const mayBeName = !word.isOne || (before && (before.text === "-v" || mayBeOption(before)));
    if (mayBeName && word.values.some((value) => /[[\0]/.test(value))) shell.programs.markUncertain();
  }
};

const printf: Handler = ({ shell, args: [first, ...rest] }) => {
  if (first?.text === "-v") shell.assign(rest[0]?.text ?? UNKNOWN, [UNKNOWN]);
  else if (first?.values.some((value) => value.startsWith("-v"))) shell.markAllUncertain();
  else if (first && mayBeOption(first)) shell.programs.markUncertain();
  else if (/^%s\\[n0]$/.test(first?.text ?? "")) return valuesOf(rest);
  else if (first?.text === "%s" && rest.length === 1 && rest[0]?.isOne) return valuesOf(rest);
  else if (first?.text && /^[^%\\]*(?:%0?\d*d[^%\\]*)?$/.test(first.text)) return [first.text.replace(/%\d*d/, "0")];
  return undefined;
};

const echo: Handler = ({ args }) => {
  const words = args[0]?.text === "-n" ? args.slice(1) : args;
  if (valuesOf(words).some((value) => /\\|^-[neE]+$/.test(value))) return undefined;
  return words.every(({ text }) => text !== undefined) ? [lineOf(words)] : valuesOf(words);
};

const set: Handler = ({ shell, args }) => {
  if (args.length === 0) shell.readVariable("*");
  if (args.some(({ text }) => /^-\w*x|xtrace/.test(text ?? "-x"))) shell.isTraced = true;
  if (!args.every(({ text }) => /^(?:[-+][euxvo]+|pipefail|errexit|nounset|xtrace)$/.test(text ?? ""))) {
    shell.recordProgram("set");
    shell.variables.shiftArguments(args);
  }
};

const trap: Handler = ({ shell, args, runScriptLater }) => {
  const [script] = args[0]?.text === "--" ? args.slice(1) : args;
  if (script && script.text === undefined) shell.programs.markUncertain();
  for (const text of script?.values ?? []) {
    if (hasUnknown(text)) shell.markAllUncertain();
    else if (!/^-\w?$/.test(text)) runScriptLater(text);
  }
};

/** Handles `shopt`, `setopt` and `alias`, which can change how the rest of the command is parsed. */
const changeSyntax: Handler = ({ shell, name, args }) => {
  if (name === "alias" && args.every(({ text }) => text?.includes("=") === false)) return undefined;
  if (!args.every(({ text }) => /^(?:-[su]|null_?glob|globstar|failglob|no_?nomatch)$/i.test(text ?? "")))
    shell.markAllUncertain();
  return undefined;
};

const unset: Handler = ({ shell, args }) => {
  for (const { text } of parseOptions(args, NO_OPTIONS).operands) {
    if (text === undefined || !/^\w+$/.test(text)) shell.markAllUncertain();
    else {
      shell.assign(text, []);
      for (const name of [text, `${text}()`]) shell.variables.unset(name);
    }
  }
};

/** Handles the commands that fill variables in ways that the analysis does not follow. */
function fill({ shell, name, args, input }: Invocation): undefined {
  // `mapfile -C` runs a command for each line.
  const isPlain = name !== "wait" && args.every(({ text }) => /^(?:-t|[\w:]+)$/.test(text ?? "?"));
  shell.recordProgram(name, isPlain);
  shell.flow.capture();
  const lines = isPlain && name !== "getopts" ? input.flatMap((all) => all.split("\n")) : [UNKNOWN];
  for (const { text } of args)
    if (text === undefined || /^[A-Za-z_]\w*$/.test(text)) shell.assign(text ?? UNKNOWN, lines);
}

const wait: Handler = (invocation) =>
  invocation.args.some(({ text }) => text?.startsWith("-")) ? fill(invocation) : undefined;

export const BUILTINS: ReadonlyMap<string, Handler> = new Map([
  ...handlersFor(": true false exit return break continue", () => [""]),
  ...handlersFor("type umask jobs disown ulimit dirs", () => undefined),
  ...handlersFor("export declare typeset local readonly", declare),
  ...handlersFor("mapfile readarray getopts", fill),
  ...handlersFor("shopt setopt alias", changeSyntax),
  ...handlersFor("cd pushd popd", changeFolder),
  ["shift", ({ shell }) => void shell.variables.shiftArguments()],
  ["trap", trap],
  ["pwd", ({ shell }) => shell.folders],
  ["read", read],
  ["test", test],
  ["[", test],
  ["printf", printf],
  ["echo", echo],
  ["set", set],
  ["unset", unset],
  ["wait", wait],
]);
