/**
 * What the command hook remembers of one session between its runs. Parallel calls run several hooks at once. Each file
 * therefore appears whole, by a rename, and the worst that a race can do is to report an output twice.
 */
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { hasCode } from "@headgate/common/errors";
import { parseFields, textOf } from "./json.ts";

/** As long as the server remembers an idle session by default. */
const KEEP_MS = 30 * 86_400_000;

/**
 * `allowed` has a file for each call that the server allowed. `pending` holds outputs that the model has and the server
 * lacks. `handled` has a file for each output that needs no report, and `replaced` for each that the hook masked or
 * withheld. `state` holds how far each transcript has been read.
 */
const FOLDERS = ["allowed", "pending", "handled", "replaced", "state"] as const;
type Folder = (typeof FOLDERS)[number];

/**
 * An output that has yet to be reported. `body` is for the output route. `isShown` is false if the model has only a
 * masked copy.
 */
export type PendingOutput = { readonly body: string; readonly isShown: boolean };

/** The hook's files for one session. */
export class SessionFiles {
  readonly #root: string;

  constructor(session: string) {
    // The files are under `.claude/hooks`, where the claude-code pack holds an agent's writes for approval.
    const sessions = join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "hooks", "headgate");
    this.#root = join(sessions, fileName(session));
    const isNew = !existsSync(this.#root);
    for (const folder of FOLDERS) mkdirSync(join(this.#root, folder), { recursive: true, mode: 0o700 });
    if (isNew) removeIdleSessions(sessions);
  }

  has(folder: Folder, id: string): boolean {
    return existsSync(this.#pathOf(folder, id));
  }

  read(folder: Folder, id: string): string | null {
    try {
      return readFileSync(this.#pathOf(folder, id), "utf8");
    } catch (error) {
      if (hasCode(error, "ENOENT")) return null;
      throw error;
    }
  }

  write(folder: Folder, id: string, text = ""): void {
    const partial = join(this.#root, `${process.pid}.partial`);
    writeFileSync(partial, text, { mode: 0o600 });
    renameSync(partial, this.#pathOf(folder, id));
  }

  keepPending(id: string, output: PendingOutput): void {
    this.write("pending", id, JSON.stringify(output));
  }

  /** Null if another run of the hook has reported it meanwhile. */
  readPending(id: string): PendingOutput | null {
    const json = this.read("pending", id);
    if (json === null) return null;
    const { body, isShown } = parseFields(json) ?? {};
    return { body: textOf(body), isShown: isShown !== false };
  }

  pendingIds(): string[] {
    return readdirSync(join(this.#root, "pending")).map(decodeURIComponent);
  }

  markHandled(id: string): void {
    this.write("handled", id);
    rmSync(this.#pathOf("pending", id), { force: true });
  }

  #pathOf(folder: Folder, id: string): string {
    return join(this.#root, folder, fileName(id));
  }
}

function fileName(id: string): string {
  return encodeURIComponent(id).replaceAll(".", "%2E");
}

function removeIdleSessions(sessions: string): void {
  for (const name of readdirSync(sessions)) {
    const usedAtMs = statSync(join(sessions, name), { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - usedAtMs > KEEP_MS) rmSync(join(sessions, name), { recursive: true, force: true });
  }
}
