import { Findings, type Found, HOLE, hasHole } from "./findings.ts";

type Files = readonly string[];

/** Follows what files hold through pipes and substitutions, to the programs that may send it to another machine. */
export class Flow {
  /** Every file that the command has read so far. */
  readonly #read: string[] = [];
  /** The files whose text may be in a variable or in a word. */
  readonly #captured: string[] = [];
  /** The files whose text may arrive on standard input. Null if nothing is piped or redirected to it. */
  #piped: Files | null = null;
  readonly #sent: Files[] = [];
  readonly #spend: (steps: number) => void;
  #networkRuns = 0;
  #hiddenReads = 0;
  /** Whether the text of a file with a hidden name may have reached a program that can send it. */
  #isHiddenPassedOn = false;
  /** Whether such a program may be given any file's text, by a way that is not followed. */
  #isOpenEnded = false;

  constructor(spend: (steps: number) => void) {
    this.#spend = spend;
  }

  noteRead(path: string): void {
    this.#read.push(path);
    if (hasHole(path)) this.#hiddenReads++;
  }

  noteNetworkProgram(): void {
    this.#networkRuns++;
    if (this.#piped === this.#read) this.#isOpenEnded = true;
    else if (this.#joined(this.#piped ?? [], []).some(hasHole)) this.#isHiddenPassedOn = true;
  }

  /** For one program's run, with any that it runs in its turn. */
  running<Result>(walk: () => Result): Result {
    const [networkRuns, hiddenReads] = [this.#networkRuns, this.#hiddenReads];
    const result = walk();
    if (this.#networkRuns > networkRuns && this.#hiddenReads > hiddenReads) this.#isHiddenPassedOn = true;
    return result;
  }

  /** Whether a file was read whose name only a run can tell. */
  get hasHiddenFile(): boolean {
    return this.#hiddenReads > 0;
  }

  /** Whether such a file's text may go further than to the terminal, by any way but another file. */
  get passesOnHiddenFile(): boolean {
    return this.#isHiddenPassedOn || this.#captured.some(hasHole) || (this.#isOpenEnded && this.hasHiddenFile);
  }

  /** Gives the files that were read during the walk, after its result. */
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

  /** As `exec < file` does, for the rest of the command. */
  setInput(files: Files): void {
    this.#piped = this.#piped === this.#read ? this.#read : this.#joined(this.#piped ?? [], files);
  }

  /** For `>(...)`, which is walked before the commands that write to it. */
  withAnyInput<Result>(walk: () => Result): Result {
    const outer = this.#piped;
    this.#piped = this.#read;
    const result = walk();
    this.#piped = outer;
    return result;
  }

  /** The text of these files, or of standard input, becomes part of a word or of a variable. */
  capture(files: Files = []): void {
    for (const path of this.#joined(files, this.#piped ?? [])) this.#captured.push(path);
  }

  sendFiles(files: Files): void {
    this.#sent.push(files);
  }

  /** Text that is known holds no file's. */
  sendWords(values: readonly string[]): void {
    if (values.some(hasHole)) this.#sendDerived();
  }

  sendInput(input: readonly string[]): void {
    if (!this.isPiped) return;
    if (input.some(hasHole)) this.#sendDerived();
    else if (input.some((text) => text.includes("${"))) this.#sent.push(this.#piped ?? []);
  }

  /** For a socket that stays open, to which any later command may write. */
  sendEverything(): void {
    this.#isOpenEnded = true;
    this.#sent.push(this.#read);
  }

  doubt(): void {
    this.#sent.push([HOLE]);
  }

  get uploads(): Found {
    const findings = new Findings();
    for (const files of new Set(this.#sent)) for (const path of files) findings.add(path);
    return findings.found;
  }

  #sendDerived(): void {
    this.#sent.push(this.#piped ?? [], this.#joined(this.#captured, []));
  }

  #joined(first: Files, second: Files): Files {
    this.#spend(first.length + second.length);
    return [...new Set([...first, ...second])];
  }
}
