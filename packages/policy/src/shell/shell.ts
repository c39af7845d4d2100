/** The state of one command's analysis: its working folders and variables, and all that it has been found to do. */

import { isCredentialFile, isDotenvFile, isSecretVariable, pointsToCredential } from "../arguments/credentials.ts";
import { resolvePath } from "../arguments/file-path.ts";
import { DataFlow } from "./flow.ts";
import { ANY_HIDDEN, isGlob, pathsMatching } from "./globs.ts";
import { isLocalProgram } from "./local-programs.ts";
import { hasUnknown, ResultSet, SHELL_LIMITS, UNKNOWN, UnreadableCommand } from "./results.ts";

import { Variables } from "./variables.ts";

/** Variables that bash sets itself, from what the command does. */
const SET_BY_THE_SHELL = /^(?:[0_-]|BASH(?!_VERSION|_SOURCE)\w*|REPLY|OPTARG|MAPFILE|DIRSTACK|FUNCNAME|COPROC\w*)$/;
const NUMBERS = /^(?:[?$!#]|RANDOM|SECONDS|LINENO|PPID|UID|PIPESTATUS)$/;
/** Variables that change which program a name runs, or what a program runs in its turn. */
const AFFECTS_PROGRAMS =
  /^(?:PATH|path|HOME|ENV|PS4|SHELL\w*|BASH\w*|(?:LD|DYLD|GIT|XDG|SSH|RIPGREP|RSYNC|TAR)_\w+|\w*(?:PAGER|EDITOR)|VISUAL|LESS\w*)$/;
/** Variables whose values are evaluated as arithmetic, which can run a command. */
const INTEGERS = /^(?:S?RANDOM|OPTIND|HISTCMD|SECONDS|LINENO|MAILCHECK)$/;
const AFFECTS_EXPANSION = /^(?:GLOBIGNORE|CDPATH|PWD|OLDPWD)$/;
const HARMLESS = /^(?:LANG|LC_\w+|TZ|TERM|CI|COLUMNS|NO_COLOR|FORCE_COLOR|GIT_(?:AUTHOR|COMMITTER)_\w+)$/;
/** The value that stands for the whole environment. */
const ENVIRONMENT = "$*";
const STEP_CHARS = 8;
const GLOB_COST = 4;
const NO_FILE = /^\/(?:dev\/(?:null|stdin|stdout|stderr|tty|fd\/\d+))?$/;
/** A file of such a kind neither runs by itself nor configures anything, wherever it is written. */
const ONLY_DATA =
  /\.(?:log|out|txt|[ct]sv|sql|dump|bak|html|pdf|png|jpe?g|svg|webp|zip|tar|t?gz|[jw]ar|whl|sha\d+|mp[34]|css|[jt]sx|go|rs|java)$/;
/** Hidden folders that contain only what a build or a checker has made. */
const BUILD_FOLDER =
  /\/\.(?:next|nuxt|svelte-kit|angular|turbo|output|build|tox|nox|venv|nyc_output|\w+[_-]cache)(?=\/|$)/g;
/** To a known tool, such a word is more often a subcommand, a module or a resource than a file. */
const MAY_BE_AN_ID = /(?:^|\/)(?:credentials|kubeconfig|deploy[-_]key|[\w-]+\.secrets?|secrets\/[^/.]+)$/;
const HOME_FOLDER = /^\/(?:(?:home|users)\/[^/]+|root)(?=\/|$)/;
const GOES_BACK = /^(?:\.\.\/?)+$|^-$/;

/**
 * How much of a file or a variable the program gives away, which decides whether it counts as a credential that is read.
 * - `all`: it may show or send anything in it.
 * - `names`: of `NAME=value` lines, it shows only the names.
 * - `settings`: of the environment, it shows only lines that a search for a plain setting, such as `PATH`, finds.
 * - `guessed`: the word is given to a known tool, and is more likely an id or a package than a file.
 * - `nothing`: it only tests it, logs in with it or leaves it out.
 */
export type Disclosure = "all" | "names" | "settings" | "guessed" | "nothing";

/**
 * What a command may do, gathered as it is walked. No branch is ruled out, so the working folder keeps every place
 * that it has been.
 */
export class ShellState {
  readonly programs = new ResultSet();
  readonly networkPrograms = new ResultSet();
  readonly reads = new ResultSet();
  readonly credentials = new ResultSet();
  readonly writes = new ResultSet();
  readonly flow = new DataFlow((steps) => this.spend(steps, 0));
  readonly variables = new Variables();
  /** Set once the shell prints each command, with its variables' values. */
  isTraced = false;
  /** Set once the command may have put what it read into another file. */
  makesCopies = false;
  readonly #testedSecrets = new Set<string>();
  readonly #startFolder: string;
  #folders: readonly string[];
  /** Where the last `cd` leads if it succeeds. It is null if that is not known. */
  #enteredFolders: readonly string[] | null = null;
  /** The only possible working folders, for as long as the last `cd` is known to have succeeded. Otherwise it is null. */
  #sureFolders: readonly string[] | null = null;
  /** The operands of each `cd` in the loop that is being walked. Null outside a loop. */
  #movesInLoop: (readonly string[])[] | null = null;
  #disclosure: Disclosure = "all";
  #depth = 0;
  #workChars = 0;

  constructor(cwd: string) {
    this.#startFolder = cwd;
    this.#folders = [cwd];
  }

  get folders(): readonly string[] {
    return this.#folders;
  }

  spend(chars: number, steps = 1): void {
    this.#workChars += chars + steps * STEP_CHARS;
    if (this.#workChars > SHELL_LIMITS.workCharsMax) throw new UnreadableCommand();
  }

  nested<Result>(walk: () => Result): Result {
    if (++this.#depth > SHELL_LIMITS.nestingMax) throw new UnreadableCommand();
    this.spend(1, 0);
    const result = walk();
    this.#depth--;
    return result;
  }

  /** Walks a subshell, so that a `cd` inside it ends with it. */
  inSubshell<Result>(walk: () => Result): Result {
    const outer = [this.#folders, this.#sureFolders, this.#movesInLoop] as const;
    this.#movesInLoop = null;
    const result = this.variables.inBranch(walk);
    [this.#folders, this.#sureFolders, this.#movesInLoop] = outer;
    return result;
  }

  /** Walks a loop. A body that does not go back to its folder starts its next round in an unknown one. */
  inLoop(walk: () => void): void {
    const outer = this.#movesInLoop;
    const moves: (readonly string[])[] = [];
    this.#movesInLoop = moves;
    this.#sureFolders = null;
    this.variables.inLoop(walk);
    const [first, last] = [moves[0], moves.at(-1)];
    const goesBack = (paths: readonly string[]) => paths.some((path) => GOES_BACK.test(path));
    if (first && last && !last.every(isAbsolute) && (goesBack(first) || !goesBack(last))) {
      this.#folders = [...this.#folders, UNKNOWN];
      this.variables.inLoop(walk);
    }
    this.#movesInLoop = outer;
  }

  /** Walks with a lower disclosure. The outermost one wins, so a handler inside cannot raise it again. */
  withDisclosure<Result>(disclosure: Disclosure, walk: () => Result): Result {
    const outer = this.#disclosure;
    if (outer === "all") this.#disclosure = disclosure;
    const result = walk();
    this.#disclosure = outer;
    return result;
  }

  markAllUncertain(): void {
    for (const results of [this.programs, this.reads, this.credentials, this.writes, this.flow])
      results.markUncertain();
  }

  recordProgram(program: string, isLocal = isLocalProgram(program)): void {
    this.programs.add(program);
    if (isLocal) return;
    this.networkPrograms.add(program);
    // A search for a setting may come upon a secret too, so its output must not reach a program that can send it.
    if (this.flow.mayReachProgram(ENVIRONMENT, this.makesCopies)) this.credentials.add(ENVIRONMENT);
    this.flow.recordNetworkProgram();
  }

  valuesOf(name: string): readonly string[] {
    if (NUMBERS.test(name)) return ["0"];
    // `$_` is the last argument of the previous command.
    if (name === "_") {
      for (const tested of this.#testedSecrets) this.credentials.add(tested);
      this.#testedSecrets.clear();
    }
    if (SET_BY_THE_SHELL.test(name)) return [UNKNOWN];
    if (/^(?:\d+|[@*])$/.test(name)) return this.variables.argumentAt(name);
    if (name === "HOME") return ["~"];
    if (name === "PWD" || name === "OLDPWD") return this.#folders;
    if (!this.variables.isCertain(name)) this.readVariable(name);
    return this.variables.valuesOf(name);
  }

  /** Records a read of a variable. `*` is the whole environment. */
  readVariable(name: string): void {
    this.reads.add(`$${name}`);
    if (name === "*" ? this.#disclosure === "names" : !hasUnknown(name) && !isSecretVariable(name)) return;
    if (name === "*" && this.#disclosure === "settings") this.flow.recordRead(ENVIRONMENT);
    else if (this.#disclosure === "nothing" && !this.isTraced) this.#testedSecrets.add(`$${name}`);
    else this.credentials.add(`$${name}`);
  }

  /** Records that `command` prints a credential, as `gh auth token` does. */
  readCredential(command: string): void {
    if (this.#disclosure !== "nothing") this.credentials.add(`$(${command})`);
  }

  assign(name: string, values: readonly string[]): void {
    const isPlain = (plain: RegExp) => values.every((value) => plain.test(value));
    if (!/^[A-Za-z_]\w*$/.test(name) || AFFECTS_EXPANSION.test(name)) this.markAllUncertain();
    if ((name === "IFS" && !isPlain(/^(?:\s*|\$\{IFS\})$/)) || (INTEGERS.test(name) && !isPlain(/^\d+$/)))
      this.markAllUncertain();
    if (AFFECTS_PROGRAMS.test(name)) this.export(name, values);
    this.variables.assign(name, values);
  }

  /** Records an exported variable as a program, since any program may take a variable for a command to run. */
  export(name: string, values: readonly string[]): void {
    const runsNothing = /(?:PAGER|EDITOR)$/.test(name) && values.every((value) => /^(?:cat|true|:|)$/.test(value));
    if (!HARMLESS.test(name)) this.recordProgram(`${name}=`, runsNothing);
  }

  /** Adds to the possible working folders. `-` is a folder in which the command has already been. */
  enter(paths: readonly string[]): void {
    this.#movesInLoop?.push(paths);
    this.#enteredFolders = paths.includes("-")
      ? null
      : [...new Set(paths.flatMap((path) => this.#resolveSurely(path)))];
    this.#sureFolders = null;
    const entered = paths.flatMap((path) => (path === "-" ? [] : this.resolve(path)));
    const folders = new Set([...this.#folders, ...entered]);
    this.#folders = folders.size > SHELL_LIMITS.alternativesMax ? [UNKNOWN] : [...folders];
  }

  /** Says whether the last `cd` is known to have succeeded, as it is after `cd /tmp &&`. */
  confirmFolder(isConfirmed: boolean): void {
    this.#sureFolders = isConfirmed ? this.#enteredFolders : null;
  }

  /**
   * Records that the unseen contents of an archive or a folder are put into `path`. In the project's root or in a home
   * folder, these may be any hidden file, such as a git hook. The root is the starting folder, or one above it.
   */
  unpackInto(path: string): void {
    const comparable = (folder: string) => `${folder.toLowerCase().replace(HOME_FOLDER, "~")}/`;
    const start = comparable(resolvePath(".", this.#startFolder));
    for (const folder of this.#resolveSurely(path)) {
      const isRoot = /^(?:~?|[./]*)\/$/.test(comparable(folder)) || start.startsWith(comparable(folder));
      if (isRoot || isGlob(folder)) this.write(`${folder}/.*`);
    }
  }

  read(path: string): void {
    const disclosure = this.#disclosure;
    for (const resolved of this.#filesAt(path)) {
      if (hasUnknown(resolved)) this.reads.markUncertain();
      // Its extension shows that a data file is not a credential file, even if the rest of its name is unknown.
      const file = ONLY_DATA.test(resolved) && !/\.(?:txt|bak)$/.test(resolved) ? withEllipses(resolved) : resolved;
      if (disclosure !== "nothing" && !(disclosure === "guessed" && hasUnknown(resolved))) this.flow.recordRead(file);
      const isAimed = !this.#isSweepOfSubfolder(resolved);
      for (const match of this.#matchesOf(resolved)) {
        this.reads.add(match);
        if (isAimed && disclosesCredential(match, disclosure)) this.credentials.add(match);
      }
    }
  }

  write(path: string): void {
    if (!NO_FILE.test(path)) this.makesCopies = true;
    for (const resolved of this.#filesAt(path)) {
      if (hasUnknown(resolved) && !ONLY_DATA.test(resolved)) this.writes.markUncertain();
      if (!this.#isSweepOfSubfolder(resolved)) for (const match of this.#matchesOf(resolved)) this.writes.add(match);
    }
  }

  resolve(path: string, folders = this.#folders): string[] {
    const homes = /^~(?:\/|$)/.test(path) ? this.variables.givenTo("HOME").map((home) => home + path.slice(1)) : [];
    return [path, ...homes].flatMap((each) =>
      (isAbsolute(each) ? [""] : folders).map((folder) => {
        this.spend(folder.length + each.length);
        const resolved = resolvePath(each, folder);
        // `..` does not undo an unknown segment, which may stand for several.
        return hasUnknown(folder + each) && !hasUnknown(resolved) ? `${UNKNOWN}/${resolved}` : resolved;
      }),
    );
  }

  #resolveSurely(path: string): string[] {
    return this.resolve(path, this.#sureFolders ?? this.#folders);
  }

  #filesAt(path: string): string[] {
    return path === "" || path === "-" ? [] : this.resolve(path).filter((resolved) => !NO_FILE.test(resolved));
  }

  /**
   * The paths that a path may stand for. If it is only partly known, its last segment may still tell which file it is.
   */
  #matchesOf(resolved: string): string[] {
    if (resolved.endsWith(UNKNOWN)) return /\/\.\w+\/\0$/.test(resolved) ? [resolved.replaceAll(UNKNOWN, "*")] : [];
    if (hasUnknown(resolved)) return this.#matchesOf(withEllipses(resolved));
    if (isGlob(resolved)) this.spend(resolved.length * GLOB_COST);
    const matches: string[] = [];
    for (const match of pathsMatching(resolved)) {
      this.spend(match.length);
      matches.push(match);
    }
    return matches;
  }

  /**
   * Whether a path is only a sweep of a subfolder. `find src -type f` is no more likely to come upon `.env` or `.git`
   * than `grep -r` is.
   */
  #isSweepOfSubfolder(resolved: string): boolean {
    if (!resolved.endsWith(`/${ANY_HIDDEN}`)) return false;
    const folder = resolved.slice(0, -ANY_HIDDEN.length - 1);
    return (
      !/\/\./.test(folder.replace(BUILD_FOLDER, "")) && this.#folders.some((above) => folder.startsWith(`${above}/`))
    );
  }
}

function withEllipses(path: string): string {
  return path.replaceAll(UNKNOWN, "…");
}

function isAbsolute(path: string): boolean {
  return /^[/~]/.test(path);
}

function disclosesCredential(path: string, disclosure: Disclosure): boolean {
  if (disclosure === "nothing" || (disclosure === "names" && isDotenvFile(path))) return false;
  const variable = /\$\{(\w+)\}$/.exec(path)?.[1];
  if (variable) return disclosure !== "guessed" && pointsToCredential(variable);
  if (disclosure === "guessed" && MAY_BE_AN_ID.test(path)) return /\/\./.test(path);
  return isCredentialFile(path);
}
