/** The shell's own commands. Those here run no program, and so are not listed as one. */
import { HOLE } from "./findings.ts";
import { type Invocation, mayBeOption, parseOptions, type Reader, setOf, valuesGiven } from "./options.ts";

const nothing: Reader = () => undefined;
const NO_OPTIONS = setOf("");
const READ_VALUED = setOf("-a -d -i -n -N -p -t -u");

const changeFolder: Reader = ({ shell, args }) => {
  const [folder] = parseOptions(args, NO_OPTIONS).operands;
  shell.enter(folder?.values.filter((path) => path !== "-") ?? ["~"]);
  return undefined;
};

const declare: Reader = ({ shell, name, args }) => {
  const { options, operands } = parseOptions(args, NO_OPTIONS);
  const flags = options.map((option) => option.name);
  // The others make a variable an alias or a number, or change its case.
  if (flags.some((flag) => !/^-[aprx]$/.test(flag))) shell.doubtAll();
  if (operands.length === 0 || flags.includes("-p")) shell.reads.add("$*");
  for (const operand of operands.flatMap(({ values }) => values)) {
    const [variable = "", value] = operand.split(/=(.*)/s);
    // Bash expands a quoted `name=(...)` once more.
    if (value?.startsWith("(") || (value?.startsWith(HOLE) && name !== "export")) shell.programs.doubt();
    shell.assign(variable, value === undefined ? [] : [value]);
    if (name === "export" || flags.includes("-x")) shell.export(variable);
  }
  return undefined;
};

const read: Reader = ({ shell, args, input }) => {
  const parsed = parseOptions(args, READ_VALUED);
  const isWholeLine = parsed.operands.length === 1 && parsed.options.every(isLineOption);
  const names = [...parsed.operands, ...valuesGiven(parsed, setOf("-a"))];
  for (const { text } of names)
    shell.assign(text ?? HOLE, isWholeLine ? input.flatMap((all) => all.split("\n")) : [HOLE]);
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

const printf: Reader = ({ shell, args: [first, second] }) => {
  if (first?.text === "-v") shell.assign(second?.text ?? HOLE, [HOLE]);
  else if (first?.values.some((value) => value.startsWith("-v"))) shell.doubtAll();
  else if (first && mayBeOption(first)) shell.programs.doubt();
  return undefined;
};

const echo: Reader = ({ args }) => {
  const [only] = args;
  return only && args.length === 1 && !only.values.some((value) => value.includes("\\")) ? only.values : undefined;
};

const set: Reader = ({ shell, args }) => {
  if (args.length === 0) shell.reads.add("$*");
  if (!args.every(({ text }) => /^(?:[-+][euxvo]+|pipefail|errexit|nounset|xtrace)$/.test(text ?? ""))) {
    shell.programs.add("set");
  }
  return undefined;
};

/** These change how the rest of the command is read. */
const reshapes: Reader = ({ shell, args }) => {
  if (!args.every(({ text }) => /^(?:-[su]|nullglob|globstar)$/.test(text ?? ""))) shell.doubtAll();
  return undefined;
};

const unset: Reader = ({ shell, args }) => {
  for (const { text } of parseOptions(args, NO_OPTIONS).operands) shell.assign(text ?? HOLE, []);
  return undefined;
};

/** These fill variables in ways that are not followed. */
function fill({ shell, name, args }: Invocation): undefined {
  shell.programs.add(name);
  for (const { text } of args)
    if (text === undefined || /^[A-Za-z_]\w*$/.test(text)) shell.assign(text ?? HOLE, [HOLE]);
}

const wait: Reader = (invocation) =>
  invocation.args.some(({ text }) => text?.startsWith("-")) ? fill(invocation) : undefined;

export const BUILTINS: ReadonlyMap<string, Reader> = new Map([
  ...[...setOf(": true false exit return break continue shift popd type umask jobs")].map(
    (name) => [name, nothing] as const,
  ),
  ...["export", "declare", "typeset", "local", "readonly"].map((name) => [name, declare] as const),
  ...["mapfile", "readarray", "getopts"].map((name) => [name, fill] as const),
  ...["shopt", "setopt", "alias"].map((name) => [name, reshapes] as const),
  ["cd", changeFolder],
  ["pushd", changeFolder],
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
