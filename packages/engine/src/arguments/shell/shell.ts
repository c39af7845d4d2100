import { resolvePath } from "../file-path.ts";
import { Findings, HOLE, SHELL_LIMITS, Unreadable } from "./findings.ts";
import { isGlob, pathsMatching } from "./globs.ts";

/** Bash gives these their values itself, from what the command does. */
const SET_BY_THE_SHELL = /^(?:[\d@*_-]+|BASH\w*|REPLY|OPTARG|OLDPWD|MAPFILE|DIRSTACK|FUNCNAME|COPROC\w*)$/;
const NUMBERS = /^(?:[?$!#]|RANDOM|SECONDS|LINENO|PPID|UID|PIPESTATUS)$/;
/** These change which program a name runs, or what a program runs in its turn. */
const STEERS_PROGRAMS =
  /^(?:PATH|path|ENV|PS4|SHELL\w*|BASH\w*|(?:LD|DYLD|GIT|XDG|SSH|RIPGREP)_\w+|\w*(?:PAGER|EDITOR)|VISUAL|LESS\w*)$/;
/** What is given to these is evaluated as arithmetic, which can run a command. */
const INTEGERS = /^(?:S?RANDOM|OPTIND|HISTCMD|SECONDS|LINENO|MAILCHECK)$/;
const STEERS_WORDS = /^(?:IFS|GLOBIGNORE|CDPATH|HOME|PWD)$/;
const HARMLESS = /^(?:LANG|LC_\w+|TZ|TERM|CI|COLUMNS|NO_COLOR|FORCE_COLOR|GIT_(?:AUTHOR|COMMITTER)_\w+)$/;
const STEP_CHARS = 8;
const GLOB_COST = 16;
const NO_FILE = /^\/(?:dev\/(?:null|stdin|stdout|stderr|tty|fd\/\d+))?$/;

/**
 * What a command may do, gathered as it is walked. No branch is ruled out, so a variable keeps every value that it was
 * ever given, and the working folder every place that it has been.
 */
export class Shell {
  readonly programs = new Findings();
  readonly reads = new Findings();
  readonly writes = new Findings();
  readonly #variables = new Map<string, Set<string>>();
  #folders: readonly string[];
  /** Null outside a loop. */
  #usedInLoop: Set<string> | null = null;
  #isFolderInLoop = false;
  #depth = 0;
  #workChars = 0;

  constructor(cwd: string) {
    this.#folders = [cwd];
  }

  get folders(): readonly string[] {
    return this.#folders;
  }

  spend(chars: number, steps = 1): void {
    this.#workChars += chars + steps * STEP_CHARS;
    if (this.#workChars > SHELL_LIMITS.workCharsMax) throw new Unreadable();
  }

  nested<Result>(walk: () => Result): Result {
    if (++this.#depth > SHELL_LIMITS.nestingMax) throw new Unreadable();
    const result = walk();
    this.#depth--;
    return result;
  }

  /** A `cd` inside ends with it. */
  apart<Result>(walk: () => Result): Result {
    const [folders, isFolderInLoop] = [this.#folders, this.#isFolderInLoop];
    this.#isFolderInLoop = false;
    const result = walk();
    [this.#folders, this.#isFolderInLoop] = [folders, isFolderInLoop];
    return result;
  }

  /** The body is walked once, so whatever it changes for its own next round is doubted. */
  looping(walk: () => void): void {
    const [used, isFolderInLoop] = [this.#usedInLoop, this.#isFolderInLoop];
    [this.#usedInLoop, this.#isFolderInLoop] = [used ?? new Set(), true];
    walk();
    [this.#usedInLoop, this.#isFolderInLoop] = [used, isFolderInLoop];
  }

  doubtAll(): void {
    for (const findings of [this.programs, this.reads, this.writes]) findings.doubt();
  }

  /** A variable that the command may not have set is empty, or is the environment's, which stands as `${NAME}`. */
  valuesOf(name: string): readonly string[] {
    if (NUMBERS.test(name)) return ["0"];
    if (SET_BY_THE_SHELL.test(name)) return [HOLE];
    if (name === "HOME") return ["~"];
    if (name === "PWD") return this.#folders;
    this.#usedInLoop?.add(name);
    this.reads.add(`$${name}`);
    return [...(this.#variables.get(name) ?? [`\${${name}}`]), ""];
  }

  assign(name: string, values: readonly string[]): void {
    if (!/^[A-Za-z_]\w*$/.test(name) || STEERS_WORDS.test(name) || INTEGERS.test(name)) this.doubtAll();
    if (STEERS_PROGRAMS.test(name) && !HARMLESS.test(name)) this.programs.add(`${name}=`);
    const known = this.#variables.get(name) ?? new Set();
    this.#variables.set(name, known);
    for (const value of values) {
      if (this.#usedInLoop?.has(name) && !known.has(value) && !/^\d*$/.test(value)) this.doubtAll();
      known.add(known.size < SHELL_LIMITS.alternativesMax ? value : HOLE);
    }
  }

  /** Any program may take a variable for a command to run. */
  export(name: string): void {
    if (!HARMLESS.test(name)) this.programs.add(`${name}=`);
  }

  enter(paths: readonly string[]): void {
    if (this.#isFolderInLoop) for (const findings of [this.reads, this.writes]) findings.doubt();
    const folders = new Set([...this.#folders, ...paths.flatMap((path) => this.#resolve(path))]);
    this.#folders = folders.size > SHELL_LIMITS.alternativesMax ? [HOLE] : [...folders];
  }

  read(path: string): void {
    this.#note(path, this.reads);
  }

  write(path: string): void {
    this.#note(path, this.writes);
  }

  #note(path: string, findings: Findings): void {
    if (path === "" || path === "-") return;
    for (const resolved of this.#resolve(path)) {
      if (isGlob(resolved)) this.spend(resolved.length * GLOB_COST);
      for (const match of NO_FILE.test(resolved) ? [] : pathsMatching(resolved)) {
        this.spend(match.length);
        findings.add(match);
      }
    }
  }

  #resolve(path: string): string[] {
    return (/^[/~]/.test(path) ? [""] : this.#folders).map((folder) => {
      this.spend(folder.length + path.length);
      return folder.includes(HOLE) || path.includes(HOLE) ? HOLE : resolvePath(path, folder);
    });
  }
}
