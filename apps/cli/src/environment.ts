import { join, resolve } from "node:path";

/** Compose files and shells often set a variable to nothing, or leave a line ending on it. */
export function presentVariables(environment: NodeJS.ProcessEnv): Record<string, string | undefined> {
  return Object.fromEntries(Object.entries(environment).map(([name, value]) => [name, value?.trim() || undefined]));
}

/** The data folder that `npm run start:kafka` uses by default. */
export const KAFKA_DATA_DIR = ".headgate-kafka";

export function dataDirOf(environment: NodeJS.ProcessEnv): string {
  return presentVariables(environment).HEADGATE_DATA_DIR ?? ".headgate";
}

export function keyringFileOf(environment: NodeJS.ProcessEnv): string {
  return resolve(presentVariables(environment).HEADGATE_KEYRING_FILE ?? join(dataDirOf(environment), "keyring.json"));
}
