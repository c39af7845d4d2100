/** Programs that run the command which follows them. */
import { HOLE } from "./findings.ts";
import {
  type Invocation,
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

/** Null if an option is not a listed one, since the command's start cannot then be found. */
function optionsOf({ shell, name, args }: Invocation, flags: string, valued: string): Parsed | null {
  shell.programs.add(name);
  const known = setOf(`${flags} ${valued}`);
  const parsed = parseOptions(args, setOf(valued), true);
  if (parsed.options.every((option) => known.has(option.name))) return parsed;
  shell.doubtAll();
  return null;
}

function wrapper(flags: string, valued: string, ownOperands = 0): Reader {
  return (invocation) => {
    const operands = optionsOf(invocation, flags, valued)?.operands ?? [];
    if (operands.slice(0, ownOperands).some((word) => !word.isOne || mayBeOption(word))) invocation.shell.doubtAll();
    return invocation.run(operands.slice(ownOperands));
  };
}

function withVariables(flags: string, valued: string): Reader {
  return (invocation) => {
    const { shell, name, run } = invocation;
    const operands = optionsOf(invocation, flags, valued)?.operands ?? [];
    const start = operands.findIndex(({ isOne, values }) => !isOne || !values.every((value) => /^\w+=/.test(value)));
    for (const setting of operands.slice(0, start < 0 ? undefined : start).flatMap(({ values }) => values)) {
      const [variable = "", value = ""] = setting.split(/=(.*)/s);
      shell.assign(variable, [value]);
      shell.export(variable);
    }
    if (start < 0 && name === "env") shell.reads.add("$*");
    return start < 0 ? undefined : run(operands.slice(start));
  };
}

const command: Reader = (invocation) =>
  /^-[vV]$/.test(invocation.args[0]?.text ?? "") ? undefined : wrapper("-p", "")(invocation);

const xargs: Reader = (invocation) => {
  const parsed = optionsOf(invocation, "-0 -r -t -x --null --no-run-if-empty", "-I -n -L -P -s --max-args --max-procs");
  if (!parsed || parsed.operands.length === 0) return undefined;
  const { shell, input, run } = invocation;
  const items = input.flatMap((text) => (/["'\\]/.test(text) ? [HOLE] : text.split(/\s+/)));
  const [mark] = valuesGiven(parsed, setOf("-I"));
  if (mark && !mark.text) shell.doubtAll();
  const words = mark?.text
    ? parsed.operands.map((word) => substituted(invocation, word, mark.text ?? "", items))
    : [...parsed.operands, { values: items, isOne: false }];
  run(words);
  return undefined;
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
  return { values, isOne: false };
}

const subshell: Reader = ({ shell, name, args, input, runScript }) => {
  const [flags, script] = args;
  if (/^-[elux]*c[elux]*$/.test(flags?.text ?? "") && script && !script.text?.match(/^[-+]/)) {
    shell.programs.add(`${name} -c`);
    if (script.text === undefined) shell.doubtAll();
    else shell.apart(() => runScript(script.text ?? ""));
    return undefined;
  }
  shell.programs.add(name);
  readWords(shell, args);
  readCode(shell, [...args.flatMap(({ values }) => values), ...input]);
  return undefined;
};

const evaluate: Reader = ({ shell, args, runScript }) => {
  if (args.some(({ text }) => text === undefined)) shell.doubtAll();
  else runScript(args.map(({ text }) => text).join(" "));
  return undefined;
};

export const WRAPPERS: ReadonlyMap<string, Reader> = new Map([
  ["env", withVariables("-i -0 --ignore-environment", "-u --unset")],
  ["sudo", withVariables("-E -H -n -S -k", "-u -g")],
  ["doas", wrapper("-n", "-u")],
  ["timeout", wrapper("-v --foreground --preserve-status", "-k -s --kill-after --signal", 1)],
  ["nice", wrapper("", "-n")],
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
  ...["sh", "bash", "dash", "zsh"].map((name) => [name, subshell] as const),
]);
