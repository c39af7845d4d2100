/**
 * Predicts what common programs print, where that is possible. It matters when the output becomes another program's
 * argument.
 */
import { posix } from "node:path";
import { type Handler, type Invocation, lineOf, NO_OPTIONS, parseOptions, valuesOf } from "./options.ts";
import { hasUnknown, placeholder, UNKNOWN } from "./results.ts";
import type { Output } from "./words.ts";

type Predictor = (invocation: Invocation) => Output | undefined;

const REPORTED = /^\$\{\w+\}$|^HEAD$|(?:^|\/)(?:\.?\*+|\*\.(?!example|sample|template)\w+)$/;

/** Combines a handler, which records what a program does, with a predictor of its output. */
export function withOutput(predict: Predictor, handler: Handler): Handler {
  return (invocation) => {
    handler(invocation);
    return predict(invocation);
  };
}

/**
 * Whether an output is a listing from the machine, such as ids or a folder's files. Any part of one is treated like the
 * whole.
 */
export function isListing(output: Output): boolean {
  return (
    output.some((text) => REPORTED.test(text)) && output.every((text) => REPORTED.test(text) || /^[\w/-]*$/.test(text))
  );
}

export function installedAt(program: string): string {
  return `/usr/bin/${program}`;
}

/** Predicts that a program prints some of its input's lines, if it has no file and only `harmless` arguments. */
export function someLines(harmless: RegExp): Predictor {
  return ({ args, input }) => (args.every(({ text }) => harmless.test(text ?? "?")) ? input : undefined);
}

/** Predicts that a program prints parts of a listing's lines, if it has only `harmless` arguments. */
function someColumns(harmless: RegExp): Predictor {
  return ({ args, input }) => (isListing(input) && harmless.test(lineOf(args)) ? input : undefined);
}

/** Predicts `cut`. `grep -r` starts each line with a file's name, which `cut -d: -f1` keeps. */
export const columns: Predictor = (invocation) => {
  const { args, input } = invocation;
  if (/^-d ?: -f ?1$/.test(lineOf(args)) && input.every((text) => /^[^\0\n]*:\0$/.test(text))) {
    return input.map((text) => text.slice(0, text.indexOf(":")));
  }
  return someColumns(/^(?:-[bcf] ?[\d,-]+ ?|-d ?. ?)+$/s)(invocation);
};

function keepingPlaceholders(text: string, changed: string): string {
  return /^\$\{\w+\}$/.test(text) ? text : changed;
}

/** Predicts `tr`, for a change of case or of one separator for another. */
export const translated: Predictor = (invocation) => {
  const { args, input } = invocation;
  const line = lineOf(args);
  if (/^(?:\[?A-Z\]? \[?a-z\]?|\[:upper:\] \[:lower:\])$/.test(line))
    return input.map((text) => keepingPlaceholders(text, text.toLowerCase()));
  if (/^(?:\[?a-z\]? \[?A-Z\]?|\[:lower:\] \[:upper:\])$/.test(line))
    return input.map((text) => keepingPlaceholders(text, text.toUpperCase()));
  const [, from, to] = /^([ _/-]) ([_-])$/.exec(line) ?? [];
  if (from && to) return input.map((text) => text.replaceAll(from, to));
  return someColumns(/^(?:-[ds] .*|(?:\\[nt0]|[ ,]) (?:\\[nt0]|[ ,|]))$/s)(invocation);
};

export const number: Predictor = ({ args }) =>
  args.some(({ text }) => /^(?:-[fs]|--(?:format|sep|files0))/.test(text ?? "")) ? undefined : ["0"];

/** Predicts a placeholder, unless a format could make the program print any text. */
export const report: Predictor = ({ name, args }) =>
  valuesOf(args).some((value) => value.includes("=") && /\.[a-z]/i.test(value)) ? undefined : [placeholder(name)];

export const date: Predictor = ({ args }) => {
  const formats = valuesOf(args).filter((value) => value.startsWith("+") || value.startsWith(UNKNOWN));
  return formats.length === 0
    ? ["0"]
    : formats.map((format) => format.slice(1).replace(/%[-_:^\d]*[a-zA-Z]/g, "0") || UNKNOWN);
};

export const temporaryFile: Predictor = ({ args }) => {
  const given = valuesOf(args).filter((value) => !/^-[dqtu]+$/.test(value));
  return ["/tmp/tmp.XXXXXXXXXX", ...given.filter((value) => /^[/~.\0]/.test(value))];
};

export const folderListing: Predictor = ({ args }) => {
  const { options, operands } = parseOptions(args, NO_OPTIONS);
  const showsHidden = options.some(({ name }) => /^-[aAf]$|^--a/.test(name));
  return [...valuesOf(operands), "*", ...(showsHidden ? [".*"] : [])];
};

export const programPath: Predictor = ({ args }) => valuesOf(parseOptions(args, NO_OPTIONS).operands).map(installedAt);

export const fullPath: Predictor = ({ shell, args }) =>
  valuesOf(parseOptions(args, NO_OPTIONS).operands).flatMap((path) => shell.resolve(path));

export const folderName: Predictor = ({ args }) =>
  valuesOf(parseOptions(args, NO_OPTIONS).operands).map((path) => (hasUnknown(path) ? UNKNOWN : posix.dirname(path)));

export const baseName: Predictor = ({ args }) => {
  const { options, operands } = parseOptions(args, NO_OPTIONS);
  const [path, suffix] = operands;
  if (options.length > 0 || !path || (suffix && suffix.text === undefined)) return undefined;
  return path.values.map((value) => (hasUnknown(value) ? UNKNOWN : posix.basename(value, suffix?.text)));
};

/** Predicts `base64 -d`. With `rev` below, it is the commonest way to disguise a name. */
export const decoded: Predictor = ({ args, input }) =>
  /^(?:-[dD]|--decode)$/.test(lineOf(args)) && input.every((text) => /^[\w+/\s]*=*\s*$/.test(text))
    ? input.map((text) => Buffer.from(text, "base64").toString())
    : undefined;

export const reversed: Predictor = ({ args, input }) =>
  args.length === 0 && input.every((text) => /^[\w./~ -]*$/.test(text))
    ? input.map((text) => [...text].reverse().join(""))
    : undefined;
