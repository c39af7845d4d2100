/** Finds damage in the embedded log, and tells the operator what to do about a damaged file. */

import { Failure } from "@headgate/common/errors";
import type { FileDamaged, SqliteInspection } from "@headgate/log";
import { findAlteredSnapshots } from "./control-state.ts";

export const REPAIR_ADVICE =
  "Stop the server, and run `headgate repair` with the same HEADGATE_DATA_DIR. It rebuilds what it can, and says what is lost before it gives anything up. Or restore a backup into an empty data folder.";

/** The error with which a server refuses to start on a damaged file. */
export function damageFailure({ file, problems }: FileDamaged): Failure {
  return new Failure(`${file} is damaged, so Headgate will not serve from it`, [...problems, REPAIR_ADVICE]);
}

/** Describes the damage in the embedded log. A log that has no checksums yet is compared with its own decisions. */
export async function logProblems(inspection: SqliteInspection, isFull: boolean): Promise<string[]> {
  const problems = inspection.findProblems(isFull);
  return problems.length > 0 || inspection.hasChecksums ? problems : findAlteredSnapshots(inspection.log);
}
