/** Data-flow tracking for a shell command. */

import { type Found, hasUnknown, placeholder, ResultSet, UNKNOWN } from "./results.ts";

type Files = readonly string[];

const GIT_LISTING = placeholder("git");

/** Whether a text may come from a file. Git's listings count, as `git log --oneline` shows the messages of commits. */
export function mayBeFileText(text: string): boolean {
  return hasUnknown(text) || text.includes(GIT_LISTING);
}

/**
 * Follows the contents of files through pipes and substitutions, to the programs that may send them to another machine.
 */
export class DataFlow {
  /** Every file that the command has read so far. */
  readonly #read: string[] = [];
  readonly #readPaths = new Set<string>();
  /** The files whose text may be in a variable or in a word. */
  readonly #captured: string[] = [];
  /** The files whose text may arrive on standard input. Null if nothing is piped or redirected to it. */
  #piped: Files | null = null;
  readonly #sent: Files[] = [];
  readonly #spend: (steps: number) => void;
  #networkRuns = 0;
  #unknownReads = 0;
  /** Whether the text of a file with an unknown name may have reached a program that can send it. */
  #isUnknownPassedOn = false;
  /** Whether such a program may be given any file's text, by a way that is not followed. */
  #isOpenEnded = false;

  constructor(spend: (steps: number) => void) {
    this.#spend = spend;
  }

  recordRead(path: string): void {
    this.#read.push(path);
    this.#readPaths.add(path);
    if (hasUnknown(path)) this.#unknownReads++;
  }

  recordNetworkProgram(): void {
    this.#networkRuns++;
    if (this.#piped === this.#read) this.#isOpenEnded = true;
    else if (this.#joined(this.#piped ?? [], []).some(hasUnknown)) this.#isUnknownPassedOn = true;
  }

  /** Wraps the walk of one program's run, which includes any programs that it runs in its turn. */
  running<Result>(walk: () => Result): Result {
    const [networkRuns, unknownReads] = [this.#networkRuns, this.#unknownReads];
    const result = walk();
    if (this.#networkRuns > networkRuns && this.#unknownReads > unknownReads) this.#isUnknownPassedOn = true;
    return result;
  }

  /** Whether a file was read whose name is known only when the command runs. */
  get hasUnknownFile(): boolean {
    return this.#unknownReads > 0;
  }

  /** Whether such a file's text may go further than to the terminal, by any way but another file. */
  get passesOnUnknownFile(): boolean {
    return this.#isUnknownPassedOn || this.#captured.some(hasUnknown) || (this.#isOpenEnded && this.hasUnknownFile);
  }

  /** Whether the text of `path` may reach the program that runs now: by a pipe, a word or, if `mayBeCopied`, a file. */
  mayReachProgram(path: string, mayBeCopied: boolean): boolean {
    if (!this.#readPaths.has(path)) return false;
    return mayBeCopied || this.#isOpenEnded || this.#joined(this.#captured, this.#piped ?? []).includes(path);
  }

  /** Runs `walk`, and returns its result and the files that it read. */
  track<Result>(walk: () => Result): readonly [Result, Files] {
    const start = this.#read.length;
    const result = walk();
    this.#spend(this.#read.length - start);
    return [result, this.#read.slice(start)];
  }

  get isPiped(): boolean {
    return this.#piped !== null;
  }

  withInput<Result>(files: Files, walk: () => Result): Result {
    const outer = this.#piped;
    this.setInput(files);
    const result = walk();
    this.#piped = outer;
    return result;
  }

  /** Adds files to standard input for the rest of the command, as `exec < file` does. */
  setInput(files: Files): void {
    this.#piped = this.#piped === this.#read ? this.#read : this.#joined(this.#piped ?? [], files);
  }

  /**
   * Walks with every file as possible input. This is for `>(...)`, which is walked before the commands that write to
   * it.
   */
  withAnyInput<Result>(walk: () => Result): Result {
    const outer = this.#piped;
    this.#piped = this.#read;
    const result = walk();
    this.#piped = outer;
    return result;
  }

  /** Records that the text of these files, or of standard input, becomes part of a word or of a variable. */
  capture(files: Files = []): void {
    for (const path of this.#joined(files, this.#piped ?? [])) this.#captured.push(path);
  }

  sendFiles(files: Files): void {
    this.#sent.push(files);
  }

  /** Records that these words are sent. Text that is spelled out in the command contains nothing from a file. */
  sendWords(values: readonly string[]): void {
    if (values.some(mayBeFileText)) this.#sendDerived();
  }

  sendInput(input: readonly string[]): void {
    if (!this.isPiped) return;
    if (input.some(mayBeFileText)) this.#sendDerived();
    else if (input.some((text) => text.includes("${"))) this.#sent.push(this.#piped ?? []);
  }

  /** Records a socket that stays open, to which any later command may write. */
  sendEverything(): void {
    this.#isOpenEnded = true;
    this.#sent.push(this.#read);
  }

  markUncertain(): void {
    this.#sent.push([UNKNOWN]);
  }

  get uploads(): Found {
    const results = new ResultSet();
    for (const files of new Set(this.#sent)) for (const path of files) results.add(path);
    return results.found;
  }

  #sendDerived(): void {
    this.#sent.push(this.#piped ?? [], this.#joined(this.#captured, []));
  }

  #joined(first: Files, second: Files): Files {
    this.#spend(first.length + second.length);
    return [...new Set([...first, ...second])];
  }
}
