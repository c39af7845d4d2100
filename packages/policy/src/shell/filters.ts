/** What common programs print, where that can be told. It matters when the output becomes another program's argument. */
import { posix } from "node:path";
import { HOLE, hasHole, placeholder } from "./findings.ts";
import { type Invocation, lineOf, NO_OPTIONS, parseOptions, type Reader, valuesOf } from "./options.ts";
import type { Output } from "./words.ts";

type Printer = (invocation: Invocation) => Output | undefined;

const REPORTED = /^\$\{\w+\}$|^HEAD$|(?:^|\/)(?:\.?\*+|\*\.(?!example|sample|template)\w+)$/;

/** The reader notes what the program does, and the printer gives its output. */
export function printing(printer: Printer, reader: Reader): Reader {
  return (invocation) => {
    reader(invocation);
    return printer(invocation);
  };
}

/** Whether the text is what the machine reports, such as ids or a folder's files. Any part of that is much the same. */
export function isListing(output: Output): boolean {
  return (
    output.some((text) => REPORTED.test(text)) && output.every((text) => REPORTED.test(text) || /^[\w/-]*$/.test(text))
  );
}

export function installedAt(program: string): string {
  return `/usr/bin/${program}`;
}

/** With no file and only such arguments, it prints some of the lines that it is given. */
export function someLines(harmless: RegExp): Printer {
  return ({ args, input }) => (args.every(({ text }) => harmless.test(text ?? "?")) ? input : undefined);
}

/** With such arguments, it prints parts of those lines. */
function someColumns(harmless: RegExp): Printer {
  return ({ args, input }) => (isListing(input) && harmless.test(lineOf(args)) ? input : undefined);
}

/** `grep -r` starts each line with a file's name, which `cut -d: -f1` keeps. */
export const columns: Printer = (invocation) => {
  const { args, input } = invocation;
  if (/^-d ?: -f ?1$/.test(lineOf(args)) && input.every((text) => /^[^\0\n]*:\0$/.test(text))) {
    return input.map((text) => text.slice(0, text.indexOf(":")));
  }
  return someColumns(/^(?:-[bcf] ?[\d,-]+ ?|-d ?. ?)+$/s)(invocation);
};

function keepingPlaceholders(text: string, changed: string): string {
  return /^\$\{\w+\}$/.test(text) ? text : changed;
}

/** A change of case, or of one separator for another, is worked out. */
export const translated: Printer = (invocation) => {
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

export const number: Printer = ({ args }) =>
  args.some(({ text }) => /^(?:-[fs]|--(?:format|sep|files0))/.test(text ?? "")) ? undefined : ["0"];

/** A format could make it print any text. */
export const report: Printer = ({ name, args }) =>
  valuesOf(args).some((value) => value.includes("=") && /\.[a-z]/i.test(value)) ? undefined : [placeholder(name)];

export const date: Printer = ({ args }) => {
  const formats = valuesOf(args).filter((value) => value.startsWith("+") || value.startsWith(HOLE));
  return formats.length === 0
    ? ["0"]
    : formats.map((format) => format.slice(1).replace(/%[-_:^\d]*[a-zA-Z]/g, "0") || HOLE);
};

export const temporaryFile: Printer = ({ args }) => {
  const given = valuesOf(args).filter((value) => !/^-[dqtu]+$/.test(value));
  return ["/tmp/tmp.XXXXXXXXXX", ...given.filter((value) => /^[/~.\0]/.test(value))];
};

export const folderListing: Printer = ({ args }) => {
  const { options, operands } = parseOptions(args, NO_OPTIONS);
  const showsHidden = options.some(({ name }) => /^-[aAf]$|^--a/.test(name));
  return [...valuesOf(operands), "*", ...(showsHidden ? [".*"] : [])];
};

export const programPath: Printer = ({ args }) => valuesOf(parseOptions(args, NO_OPTIONS).operands).map(installedAt);

export const fullPath: Printer = ({ shell, args }) =>
  valuesOf(parseOptions(args, NO_OPTIONS).operands).flatMap((path) => shell.resolve(path));

export const folderName: Printer = ({ args }) =>
  valuesOf(parseOptions(args, NO_OPTIONS).operands).map((path) => (hasHole(path) ? HOLE : posix.dirname(path)));

export const baseName: Printer = ({ args }) => {
  const { options, operands } = parseOptions(args, NO_OPTIONS);
  const [path, suffix] = operands;
  if (options.length > 0 || !path || (suffix && suffix.text === undefined)) return undefined;
  return path.values.map((value) => (hasHole(value) ? HOLE : posix.basename(value, suffix?.text)));
};

/** The commonest ways to disguise a name. */
export const decoded: Printer = ({ args, input }) =>
  /^(?:-[dD]|--decode)$/.test(lineOf(args)) && input.every((text) => /^[\w+/\s]*=*\s*$/.test(text))
    ? input.map((text) => Buffer.from(text, "base64").toString())
    : undefined;

export const reversed: Printer = ({ args, input }) =>
  args.length === 0 && input.every((text) => /^[\w./~ -]*$/.test(text))
    ? input.map((text) => [...text].reverse().join(""))
    : undefined;
