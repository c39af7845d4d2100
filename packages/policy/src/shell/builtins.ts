/** The shell's own commands. Those here run no program, and so are not listed as one. */
import { isListing } from "./filters.ts";
import { HOLE, hasHole } from "./findings.ts";
import {
  eachOf,
  type Invocation,
  lineOf,
  mayBeOption,
  NO_OPTIONS,
  parseOptions,
  type Reader,
  setOf,
  valuesGiven,
  valuesOf,
} from "./options.ts";

const READ_VALUED = setOf("-a -d -i -n -N -p -t -u");

const changeFolder: Reader = ({ shell, name, args }) => {
  const [folder] = parseOptions(args, NO_OPTIONS).operands;
  shell.enter(folder?.values ?? [name === "popd" ? "-" : "~"]);
  return [""];
};

const declare: Reader = ({ shell, name, args }) => {
  const { options, operands } = parseOptions(args, NO_OPTIONS);
  const flags = options.map((option) => option.name);
  if (flags.includes("-f") || flags.includes("-F")) return undefined;
  // The others make a variable an alias or a number, or change its case.
  if (flags.some((flag) => !/^-[aAgprx]$/.test(flag))) shell.doubtAll();
  if (operands.length === 0) shell.readVariable("*");
  for (const operand of valuesOf(operands)) {
    const [variable = "", value] = operand.split(/=(.*)/s);
    // Bash expands a quoted `name=(...)` once more.
    if (value?.startsWith("(") || (value?.startsWith(HOLE) && name !== "export")) shell.programs.doubt();
    // A variable that is made read-only keeps the environment's value, whatever is assigned to it later.
    if (flags.includes("-p") || (value === undefined && (name === "readonly" || flags.includes("-r")))) {
      shell.readVariable(variable);
    }
    if (value === undefined && name !== "export") shell.variables.unset(variable);
    shell.assign(variable, value === undefined ? [] : [value]);
    if (name === "export" || flags.includes("-x")) shell.export(variable, [value ?? HOLE]);
  }
  return [""];
};

const read: Reader = ({ shell, args, input }) => {
  const parsed = parseOptions(args, READ_VALUED);
  const isWholeLine = parsed.operands.length === 1 && parsed.options.every(isLineOption);
  const names = [...parsed.operands, ...valuesGiven(parsed, setOf("-a"))];
  const lines = isWholeLine || isListing(input) ? input.flatMap((all) => all.split("\n")) : [HOLE];
  if (input.some(hasHole)) shell.flow.capture();
  for (const { text } of names) shell.assign(text ?? HOLE, lines);
  return undefined;
};

function isLineOption({ name, value }: { name: string; value?: { text?: string } }): boolean {
  return name === "-r" || (name === "-d" && value?.text === "");
}

/** `-v` takes a variable's name, and a subscript in the name may hold a command. */
const test: Reader = ({ shell, args }) => {
  for (const [at, word] of args.entries()) {
    const before = args[at - 1];
    const mayBeName = !word.isOne || (before && (before.text === "-v" || mayBeOption(before)));
    if (mayBeName && word.values.some((value) => /[[\0]/.test(value))) shell.programs.doubt();
  }
  return undefined;
};

const printf: Reader = ({ shell, args: [first, ...rest] }) => {
  if (first?.text === "-v") shell.assign(rest[0]?.text ?? HOLE, [HOLE]);
  else if (first?.values.some((value) => value.startsWith("-v"))) shell.doubtAll();
  else if (first && mayBeOption(first)) shell.programs.doubt();
  else if (/^%s\\[n0]$/.test(first?.text ?? "")) return valuesOf(rest);
  else if (first?.text === "%s" && rest.length === 1 && rest[0]?.isOne) return valuesOf(rest);
  else if (first?.text && /^[^%\\]*(?:%0?\d*d[^%\\]*)?$/.test(first.text)) return [first.text.replace(/%\d*d/, "0")];
  return undefined;
};

const echo: Reader = ({ args }) => {
  const words = args[0]?.text === "-n" ? args.slice(1) : args;
  if (valuesOf(words).some((value) => /\\|^-[neE]+$/.test(value))) return undefined;
  return words.every(({ text }) => text !== undefined) ? [lineOf(words)] : valuesOf(words);
};

const set: Reader = ({ shell, args }) => {
  if (args.length === 0) shell.readVariable("*");
  if (args.some(({ text }) => /^-\w*x|xtrace/.test(text ?? "-x"))) shell.isTraced = true;
  if (!args.every(({ text }) => /^(?:[-+][euxvo]+|pipefail|errexit|nounset|xtrace)$/.test(text ?? ""))) {
    shell.runs("set");
    shell.variables.shiftArguments(args);
  }
  return undefined;
};

const trap: Reader = ({ shell, args, runScriptLater }) => {
  const [script] = args[0]?.text === "--" ? args.slice(1) : args;
  if (script && script.text === undefined) shell.programs.doubt();
  for (const text of script?.values ?? []) {
    if (hasHole(text)) shell.doubtAll();
    else if (!/^-\w?$/.test(text)) runScriptLater(text);
  }
  return undefined;
};

/** These change how the rest of the command is read. */
const reshapes: Reader = ({ shell, name, args }) => {
  if (name === "alias" && args.every(({ text }) => text?.includes("=") === false)) return undefined;
  if (!args.every(({ text }) => /^(?:-[su]|null_?glob|globstar|failglob|no_?nomatch)$/i.test(text ?? "")))
    shell.doubtAll();
  return undefined;
};

const unset: Reader = ({ shell, args }) => {
  for (const { text } of parseOptions(args, NO_OPTIONS).operands) {
    if (text === undefined || !/^\w+$/.test(text)) shell.doubtAll();
    else {
      shell.assign(text, []);
      for (const name of [text, `${text}()`]) shell.variables.unset(name);
    }
  }
  return undefined;
};

/** These fill variables in ways that are not followed. */
function fill({ shell, name, args, input }: Invocation): undefined {
  // `mapfile -C` runs a command for each line.
  const isPlain = name !== "wait" && args.every(({ text }) => /^(?:-t|[\w:]+)$/.test(text ?? "?"));
  shell.runs(name, isPlain);
  shell.flow.capture();
  const lines = isPlain && name !== "getopts" ? input.flatMap((all) => all.split("\n")) : [HOLE];
  for (const { text } of args) if (text === undefined || /^[A-Za-z_]\w*$/.test(text)) shell.assign(text ?? HOLE, lines);
}

const wait: Reader = (invocation) =>
  invocation.args.some(({ text }) => text?.startsWith("-")) ? fill(invocation) : undefined;

export const BUILTINS: ReadonlyMap<string, Reader> = new Map([
  ...eachOf(": true false exit return break continue", () => [""]),
  ...eachOf("type umask jobs disown ulimit dirs", () => undefined),
  ...eachOf("export declare typeset local readonly", declare),
  ...eachOf("mapfile readarray getopts", fill),
  ...eachOf("shopt setopt alias", reshapes),
  ...eachOf("cd pushd popd", changeFolder),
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
