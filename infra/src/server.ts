export type LocalServer = {
  readonly how: "docker" | "native";
  /** Resolves when the server has ended, whether it was asked to or not. */
  readonly exited: Promise<void>;
  stop(): Promise<void>;
};

export type Progress = {
  /** Reports what takes time, such as a first download. */
  readonly say: (line: string) => void;
  /** Cancels a start that is under way. It has no effect on a server that is ready. */
  readonly signal?: AbortSignal;
};

export type StartOptions = Progress & {
  /** Each server keeps to its own subfolder, so they can share one. */
  readonly dataDir: string;
};

/** A server cannot be had on this machine. The message is one line that says what to install. */
export class Unavailable extends Error {
  override readonly name = "Unavailable";
}

export const LOOPBACK = "127.0.0.1";
