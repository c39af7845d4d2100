/**
 * Finds the data folder and the keyring from the environment. It is separate from the other settings so that `headgate
 * keyring` need not load them.
 */

import { join, resolve } from "node:path";
import { presentVariables } from "@headgate/common/environment";

/** The data folder that `npm run start:kafka` uses by default. */
export const KAFKA_DATA_DIR = ".headgate-kafka";

export function dataDirOf(environment: NodeJS.ProcessEnv): string {
  return presentVariables(environment).HEADGATE_DATA_DIR ?? ".headgate";
}

export function keyringFileOf(environment: NodeJS.ProcessEnv): string {
  return resolve(presentVariables(environment).HEADGATE_KEYRING_FILE ?? join(dataDirOf(environment), "keyring.json"));
}
