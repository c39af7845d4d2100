/** The types that all local servers share. */

/** A Kafka, Redis or other server that this process has started. */
export type LocalServer = {
  readonly how: "docker" | "native";
  /** Resolves when the server has ended, whether it was asked to or not. */
  readonly exited: Promise<void>;
  stop(): Promise<void>;
};

/** How a start reports its progress, and how it is cancelled. */
export type Progress = {
  /** Reports what takes time, such as a first download. */
  readonly say: (line: string) => void;
  /** Cancels a start that is under way. It has no effect on a server that is ready. */
  readonly signal?: AbortSignal;
};

/** The options for starting a local server. */
export type StartOptions = Progress & {
  /** The data folder. Each server uses its own subfolder, so several can share one. */
  readonly dataDir: string;
};

/** A server cannot be run on this machine. The message is one line that says what to install. */
export class Unavailable extends Error {
  override readonly name = "Unavailable";
}

export const LOOPBACK = "127.0.0.1";
