/** Handlers for programs that run the command which follows them, such as `env`, `xargs` and `sh -c`. */
import { readCode } from "./code.ts";
import {
  type Handler,
  handlersFor,
  hasOption,
  type Invocation,
  mayBeOption,
  type Parsed,
  parseOptions,
  readWords,
  valuesGiven,
  valuesOf,
} from "./options.ts";
import { installedAt } from "./outputs.ts";
import { hasUnknown, setOf, UNKNOWN, type Word } from "./results.ts";
import { literal } from "./words.ts";

/**
 * Parses a wrapper's own options. It is null if one is not listed, since the start of the command cannot then be found.
 */
function optionsOf({ shell, name, args }: Invocation, flags: string, valued: string): Parsed | null {
  shell.recordProgram(name);
  const known = setOf(`${flags} ${valued}`);
  const parsed = parseOptions(args, setOf(valued), true);
  if (parsed.options.every((option) => known.has(option.name))) return parsed;
  shell.markAllUncertain();
  return null;
}

function wrapper(flags: string, valued: string, ownOperands = 0): Handler {
  return (invocation) => {
    const operands = optionsOf(invocation, flags, valued)?.operands ?? [];
    if (operands.slice(0, ownOperands).some((word) => !word.isOne || mayBeOption(word)))
      invocation.shell.markAllUncertain();
    return invocation.run(operands.slice(ownOperands));
  };
}

function withVariables(flags: string, valued: string): Handler {
  return (invocation) => {
    const { shell, name, run } = invocation;
    const parsed = optionsOf(invocation, flags, valued);
    const operands = parsed?.operands ?? [];
    for (const folder of parsed ? valuesGiven(parsed, setOf("-C --chdir")) : []) shell.enter(folder.values);
    const start = operands.findIndex(({ isOne, values }) => !isOne || !values.every((value) => /^\w+=/.test(value)));
    for (const setting of operands.slice(0, start < 0 ? undefined : start).flatMap(({ values }) => values)) {
      const [variable = "", value = ""] = setting.split(/=(.*)/s);
      shell.assign(variable, [value]);
      shell.export(variable, [value]);
    }
    if (start < 0 && name === "env" && parsed) shell.readVariable("*");
    return start < 0 ? undefined : run(operands.slice(start));
  };
}

const command: Handler = (invocation) =>
  /^-[vV]$/.test(invocation.args[0]?.text ?? "")
    ? valuesOf(invocation.args.slice(1)).map(installedAt)
    : wrapper("-p", "")(invocation);

const XARGS_VALUED = "-I -J -a -d -n -L -P -s --max-args --max-procs";

const xargs: Handler = (invocation) => {
  const parsed = optionsOf(invocation, "-0 -i -r -t -x --null --no-run-if-empty --verbose", XARGS_VALUED);
  if (!parsed) return undefined;
  const { shell, run } = invocation;
  const lists = valuesGiven(parsed, setOf("-a"));
  if (lists.length > 0) shell.flow.capture(shell.flow.track(() => readWords(shell, lists))[1]);
  const input = lists.length > 0 ? [UNKNOWN] : invocation.input;
  const isByLine = valuesGiven(parsed, setOf("-d")).every(({ text }) => /^(?:\\n|\n)$/.test(text ?? ""));
  const items = input.flatMap((text) => (/["'\\]/.test(text) || !isByLine ? [UNKNOWN] : text.split(/\s+/)));
  if (parsed.operands.length === 0) return items;
  const [mark = hasOption(parsed, setOf("-i")) ? literal("{}") : undefined] = valuesGiven(parsed, setOf("-I -J"));
  if (mark && !mark.text) shell.markAllUncertain();
  const words = mark?.text
    ? parsed.operands.map((word) => substituted(invocation, word, mark.text ?? "", items))
    : [...parsed.operands, { values: items, isOne: false }];
  return run(words);
};

export function substituted({ shell }: Invocation, word: Word, mark: string, items: readonly string[]): Word {
  if (!word.values.some((value) => value.includes(mark))) return word;
  const values = word.values.flatMap((value) => {
    const pieces = value.split(mark);
    return items.map((item) => {
      shell.spend(value.length + pieces.length * item.length);
      return pieces.join(item);
    });
  });
  // An item fills its place in the word, and is not split.
  return { values, isOne: word.isOne && word.text !== mark };
}

/**
 * Walks a word as a script. Text from elsewhere may contain any command, so a script that has some is followed only as
 * far as it is known.
 */
function runWord({ shell, runScript }: Invocation, { text, values }: Word): void {
  if (text === undefined) shell.programs.markUncertain();
  for (const script of values) {
    if (hasUnknown(script)) shell.markAllUncertain();
    else runScript(script);
  }
}

const subshell: Handler = (invocation) => {
  const { shell, name, args, input, runScript } = invocation;
  const scriptAt = args.findIndex(({ text }) => !/^(?:-[ceilouvx]+|--login|--norc|pipefail)$/.test(text ?? ""));
  const flags = args.slice(0, scriptAt < 0 ? undefined : scriptAt).map(({ text }) => text ?? "");
  const script = args[scriptAt];
  const inChild = (words: readonly Word[], walk: () => void) =>
    shell.inSubshell(() => shell.variables.inChild(() => shell.variables.withArguments(words, walk)));
  if (flags.some((flag) => /^-\w*x/.test(flag))) shell.isTraced = true;
  if (flags.some((flag) => /^-\w*c/.test(flag)) && script && !script.text?.match(/^[-+]/)) {
    shell.recordProgram(`${name} -c`);
    const rest = args.slice(scriptAt + 1);
    // The first word after the script becomes `$0`.
    inChild(rest.slice(rest[0]?.isOne ? 1 : 0), () => runWord(invocation, script));
    return undefined;
  }
  shell.recordProgram(name);
  readWords(shell, args);
  readCode(shell, valuesOf(args));
  if (script) readCode(shell, input);
  else for (const text of input) inChild([], () => (hasUnknown(text) ? readCode(shell, [text]) : runScript(text)));
  return undefined;
};

const evaluate: Handler = (invocation) => {
  const { shell, args } = invocation;
  const [only] = args;
  const isOneWord = args.length === 1 && only && (only.isOne || only.values.length === 1);
  if (isOneWord) shell.variables.inBranch(() => runWord(invocation, only));
  else if (args.some(({ text }) => text === undefined)) shell.markAllUncertain();
  else shell.variables.inBranch(() => invocation.runScript(args.map(({ text }) => text).join(" ")));
};

export const WRAPPERS: ReadonlyMap<string, Handler> = new Map([
  ["env", withVariables("-i -0 --ignore-environment", "-u -C --unset --chdir")],
  ["sudo", withVariables("-E -H -n -S -k -i -s -v -l -b --preserve-env", "-u -g --user")],
  ["doas", wrapper("-n", "-u")],
  ["timeout", wrapper("-v --foreground --preserve-status", "-k -s --kill-after --signal", 1)],
  ["gtimeout", wrapper("-v --foreground --preserve-status", "-k -s --kill-after --signal", 1)],
  ["nice", wrapper("-0 -1 -2 -3 -4 -5 -6 -7 -8 -9", "-n")],
  ["noglob", wrapper("", "")],
  ["caffeinate", wrapper("-d -i -m -s -u", "-t -w")],
  ["nohup", wrapper("", "")],
  ["setsid", wrapper("-f -w", "")],
  ["stdbuf", wrapper("", "-i -o -e")],
  ["time", wrapper("-p -v -l", "-f")],
  ["exec", wrapper("", "")],
  ["builtin", wrapper("", "")],
  ["busybox", wrapper("", "")],
  ["command", command],
  ["xargs", xargs],
  ["eval", evaluate],
  ...handlersFor("sh bash dash zsh", subshell),
]);
