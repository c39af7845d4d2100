/** Doctor's checks of the spool, the audit index and `folder.json`. */

import { existsSync } from "node:fs";
import { messageOf } from "@headgate/common/errors";
import { inspectSpool } from "@headgate/front/spool-file";
import { FileDamaged } from "@headgate/log";
import type { Config } from "../config/config.ts";
import { findDamagedIndexes } from "../storage/audit-index-files.ts";
import { REPAIR_ADVICE } from "../storage/damage.ts";
import { endFileProblems, type Folder } from "../storage/data-folder.ts";
import { type Finding, fail, orOk, warn } from "./finding.ts";

export function damageFinding(check: Finding["check"], file: string, problems: readonly string[]): Finding {
  return fail(check, new FileDamaged(file, problems).message, REPAIR_ADVICE);
}

/** Checks the files of the data folder, other than the log and the keyring. */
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
    for (const { file, problem } of findDamagedIndexes(sinks.indexDir, isFull)) {
      findings.push(warn("files", `${file} is damaged: ${problem}`, rebuilt));
    }
  } catch (error) {
    findings.push(fail("files", `cannot read the files in ${dataDir}: ${messageOf(error)}`, "Run as their owner"));
  }
  if (folder.fileIs === "damaged")
    findings.push(warn("files", `${folder.file} is damaged`, "The next start rebuilds it"));
  return orOk(findings, "files", `no spool or audit index in ${dataDir} is damaged`);
}
