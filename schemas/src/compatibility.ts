/** Checks that one schema can read what another wrote. */

import { writerType } from "./avro-types.ts";

/** Why the reader's schema cannot read what the writer's wrote, or null if it can. */
export function incompatibility(readerText: string, writerText: string): string | null {
  try {
    writerType(readerText).createResolver(writerType(writerText));
    return null;
  } catch (error) {
    return String(error);
  }
}
