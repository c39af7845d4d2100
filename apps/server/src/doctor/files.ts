import { existsSync } from "node:fs";
import { Failure, messageOf } from "@headgate/common/errors";
import { inspectSpool } from "@headgate/front/spool-file";
import { FileDamaged, type SqliteInspection } from "@headgate/log";
import { damagedViews } from "../serve/audit-views.ts";
import type { Config } from "../serve/config.ts";
import { endFileProblems, type Folder } from "../serve/data-folder.ts";
import { findAlteredSnapshots } from "./control.ts";
import { type Finding, fail, orOk, warn } from "./finding.ts";

export const REPAIR =
  "Stop the server, and run `headgate repair` with the same HEADGATE_DATA_DIR. It rebuilds what it can, and says what is lost before it gives anything up. Or restore a backup into an empty data folder.";

export function damageFailure({ file, problems }: FileDamaged): Failure {
  return new Failure(`${file} is damaged, so Headgate will not serve from it`, [...problems, REPAIR]);
}

/** What is damaged in the embedded log. One that has no checksums yet is compared with its own decisions. */
export async function logProblems(inspection: SqliteInspection, isFull: boolean): Promise<string[]> {
  const problems = inspection.findProblems(isFull);
  return problems.length > 0 || inspection.hasChecksums ? problems : findAlteredSnapshots(inspection.log);
}

export function damageFinding(check: Finding["check"], file: string, problems: readonly string[]): Finding {
  return fail(check, new FileDamaged(file, problems).message, REPAIR);
}

/** The files of the data folder, other than the log and the keyring. */
export function checkFiles(
  { front: { spoolFile }, sinks, dataDir }: Config,
  folder: Folder,
  isFull: boolean,
): Finding[] {
  if (!existsSync(dataDir)) return [];
  const findings: Finding[] = [];
  const rebuilt = "Stop the server, and remove that file. The next start rebuilds it.";
  try {
    const problems = [...endFileProblems(folder, spoolFile), ...inspectSpool(spoolFile).problems];
    if (problems.length > 0) findings.push(damageFinding("files", spoolFile, problems));
    for (const { file, problem } of damagedViews(sinks.viewDir, isFull)) {
      findings.push(warn("files", `${file} is damaged: ${problem}`, rebuilt));
    }
  } catch (error) {
    findings.push(fail("files", `cannot read the files in ${dataDir}: ${messageOf(error)}`, "Run as their owner"));
  }
  if (folder.fileIs === "damaged")
    findings.push(warn("files", `${folder.file} is damaged`, "The next start rebuilds it"));
  return orOk(findings, "files", `no spool or audit view in ${dataDir} is damaged`);
}
