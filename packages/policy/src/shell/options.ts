/**
 * What every program's handler uses: its invocation, a parser for options, and helpers that record reads and writes.
 */

import { setOf, UNKNOWN, type Word } from "./results.ts";
import type { ShellState } from "./shell.ts";
import { literal, type Output } from "./words.ts";

/** One program's run. */
export type Invocation = {
  readonly shell: ShellState;
  readonly name: string;
  readonly args: readonly Word[];
  readonly input: Output;
  /** Runs a command, or a script, on this one's behalf. */
  readonly run: (words: readonly Word[]) => Output;
  readonly runScript: (script: string) => void;
  /** Runs it once the rest of the command has been walked. */
  readonly runScriptLater: (script: string) => void;
};

/** Records what a program does, and returns what it prints if that can be predicted. */
export type Handler = (invocation: Invocation) => Output | undefined;

export type Option = { readonly name: string; readonly value?: Word };
export type Parsed = { readonly options: readonly Option[]; readonly operands: readonly Word[] };

export const NO_OPTIONS = setOf("");

/**
 * Parses arguments as getopt does. `valued` are the options that take a value. A wrapper's options end at its first
 * operand.
 */
export function parseOptions(args: readonly Word[], valued: ReadonlySet<string>, endsAtOperand = false): Parsed {
  const options: Option[] = [];
  const operands: Word[] = [];
  for (let at = 0, word = args[0]; word; word = args[++at]) {
    const text = optionTextOf(word);
    if (text === "--") return { options, operands: operands.concat(args.slice(at + 1)) };
    if (text === undefined) {
      if (endsAtOperand) return { options, operands: args.slice(at) };
      operands.push(word);
      continue;
    }
    const { names, rest } = splitOption(text, valued);
    const name = names.pop() ?? text;
    for (const flag of names) options.push({ name: flag });
    const next = args[at + 1];
    if (rest !== undefined) {
      options.push({ name, value: word.text === undefined ? { values: [rest], isOne: word.isOne } : literal(rest) });
    } else if (valued.has(name) && next) {
      options.push({ name, value: next });
      // A value that may split into several arguments is also read as an operand.
      if (next.isOne) at++;
    } else options.push({ name });
  }
  return { options, operands };
}

function optionTextOf({ text, values, isOne }: Word): string | undefined {
  if (text !== undefined) return /^-./s.test(text) ? text : undefined;
  const [only] = values;
  // `--include=*.ts` is a glob, and `--message="$(date)"` has unknown text, but the name of each is plain.
  return values.length === 1 && only && /^--[\w-]+=/.test(only) && (isOne || !only.includes(UNKNOWN))
    ? only
    : undefined;
}

function splitOption(text: string, valued: ReadonlySet<string>): { names: string[]; rest?: string } {
  if (text.startsWith("--")) {
    const at = text.indexOf("=");
    return at < 0 ? { names: [text] } : { names: [text.slice(0, at)], rest: text.slice(at + 1) };
  }
  const names: string[] = [];
  for (let at = 1; at < text.length; at++) {
    names.push(`-${text[at]}`);
    if (valued.has(`-${text[at]}`) && at + 1 < text.length) return { names, rest: text.slice(at + 1) };
  }
  return { names };
}

/** Whether an option is one of `names`. getopt takes any start of a long option's name for the whole. */
export function isOneOf(name: string, names: ReadonlySet<string>): boolean {
  return names.has(name) || (name.startsWith("--") && [...names].some((whole) => whole.startsWith(name)));
}

export function valuesGiven({ options }: Parsed, names: ReadonlySet<string>): Word[] {
  return options.flatMap(({ name, value }) => (value && isOneOf(name, names) ? [value] : []));
}

export function mayBeOption({ text, values }: Word): boolean {
  return text === undefined && values.some((value) => value.startsWith("-") || value.startsWith(UNKNOWN));
}

/** Records each option that runs another program as a program of its own, such as `rg --pre`. */
export function recordExecOptions(
  shell: ShellState,
  program: string,
  args: readonly Word[],
  running: ReadonlySet<string>,
): void {
  if (running.size === 0) return;
  // Each word is parsed alone, so that a wrong guess at which options take a value cannot hide one.
  for (const word of args) {
    for (const { name } of parseOptions([word], running).options) {
      if (isOneOf(name, running)) shell.recordProgram(`${program} ${name}`);
    }
    if (mayBeOption(word) && optionTextOf(word) === undefined) shell.programs.markUncertain();
  }
}

/**
 * Records a read of each word as a path. A path may also follow a mark, as in `if=FILE`, `@FILE`, `HEAD:FILE` or
 * `-fFILE`.
 */
export function readWords(shell: ShellState, words: readonly Word[]): void {
  for (const { values } of words) {
    for (const value of values) {
      if (/^(?!file:)[a-z][a-z\d+.-]*:\/\//i.test(value)) continue;
      const whole = value.startsWith("-") ? /^-[a-zA-Z]+([./~\0].*)/s.exec(value)?.[1] : value;
      if (whole !== undefined) shell.read(whole);
      if (/[=@:<]/.test(value)) for (const piece of value.split(/[=@:<;,]/).slice(1)) shell.read(piece);
      // A folder that is mounted in a container comes before the mark.
      const mounted = /^([/~.][^:]*):\//.exec(value)?.[1];
      if (mounted) shell.read(mounted);
    }
  }
}

export function writeWords(shell: ShellState, words: readonly Word[]): void {
  for (const path of valuesOf(words)) shell.write(path);
}

/** Records that a program fills folders with files whose names the command does not show. */
export function writeInto(shell: ShellState, folders: readonly string[]): void {
  for (const folder of folders) for (const path of [folder, `${folder}/*`]) shell.write(path);
}

/** Whether a copy's sources stand for all that is in a folder, as `dist/.` does, and `dist/` to rsync and BSD's `cp`. */
export function namesContents(sources: readonly Word[]): boolean {
  return valuesOf(sources).some((path) => /(?:^|[/:])\.?$/.test(path) && path !== "");
}

export function valuesOf(words: readonly Word[]): string[] {
  return words.flatMap(({ values }) => values);
}

export function hasOption({ options }: Parsed, names: ReadonlySet<string>): boolean {
  return options.some(({ name }) => isOneOf(name, names));
}

/** The arguments as one line, with `?` for each that is not certain. */
export function lineOf(words: readonly Word[]): string {
  return words.map(({ text }) => text ?? "?").join(" ");
}

/** Pairs one handler with each name in a list that is separated by spaces. */
export function handlersFor(names: string, handler: Handler): (readonly [string, Handler])[] {
  return [...setOf(names)].map((name) => [name, handler]);
}
