/**
 * Repairs a damaged embedded log or spool. It makes a plan for each damaged file, shows what would be lost, and only
 * then changes anything.
 */

import { existsSync } from "node:fs";
import { basename } from "node:path";
import { Failure } from "@headgate/common/errors";
import { printLines } from "@headgate/common/terminal";
import { policyInForce } from "@headgate/engine/state";
import { EventIds, encodeEvent, SNAPSHOT_MARKER_KEY, SNAPSHOT_TOPICS, type Topics } from "@headgate/event-store";
import { inspectSpool, SpoolFile } from "@headgate/front/spool-file";
import {
  type Damage,
  describeDamage,
  FileDamaged,
  inspectSqliteLog,
  openSqliteLog,
  type Salvage,
  salvageSqliteLog,
  setAside,
} from "@headgate/log";
import { openCodecs, type Topic } from "@headgate/schemas";
import { pino } from "pino";
import { readConfig } from "../config/config.ts";
import { readControlState, tenantsIn } from "../storage/control-state.ts";
import { logProblems } from "../storage/damage.ts";
import { endFileProblems, type Folder, readFolder } from "../storage/data-folder.ts";
import { type FoldedState, foldState, writeSnapshots } from "./snapshots.ts";

/**
 * The topics of a front's queries to the other services and their replies, which are of no use once the front has
 * stopped.
 */
const TRANSIENT_TOPICS: readonly Topic[] = ["queries", "replies"];
const LOSSES_SHOWN_MAX = 50;

const WHAT_TO_REPEAT = [
  "Sessions may have lost reads, so have every agent begin a new session.",
  "Revoked keys, agents and runs may work again, and a policy may be an older one. Repeat the revocations and policy saves, from your SIEM's record if you have one.",
  "An approval, a capability or a budget that was spent may be spent again.",
];

/**
 * How one damaged file would be repaired. Nothing changes until `apply` is called, which gives the name under which the
 * damaged file is kept.
 */
type RepairPlan = {
  readonly file: string;
  readonly losses: readonly string[];
  readonly consequences?: readonly string[];
  apply(): Promise<string>;
};

/**
 * Repairs the embedded log and the spools of a data folder. If records would be lost, it changes nothing unless
 * `isLossAccepted` is true.
 */
export async function repair(environment: NodeJS.ProcessEnv, version: string, isLossAccepted: boolean): Promise<void> {
  const { dataDir, logFile, front } = readConfig(environment, "embedded", version);
  if (!existsSync(dataDir)) throw new Error(`there is no data folder at ${dataDir}: set HEADGATE_DATA_DIR`);
  const spools = [front.spoolFile, readConfig(environment, "kafka", version).front.spoolFile];
  const folder = readFolder(dataDir);
  const salvage = existsSync(logFile) ? await salvageIfDamaged(logFile, folder) : null;
  try {
    const plans = [
      ...(salvage ? [await planForLog(logFile, folder, salvage)] : []),
      ...spools.flatMap((file) => planForSpool(file, folder)),
    ];
    if (plans.length === 0) return printLines([`No log or spool in ${dataDir} is damaged.`]);
    const losses = plans.flatMap(({ file, losses }) => losses.map((loss) => `${file}: ${loss}`));
    const more = losses.length - LOSSES_SHOWN_MAX;
    const report = [
      ...losses.slice(0, LOSSES_SHOWN_MAX),
      ...(more > 0 ? [`and ${more} more`] : []),
      ...WHAT_TO_REPEAT,
      ...plans.flatMap(({ consequences = [] }) => consequences),
    ];
    if (losses.length > 0 && !isLossAccepted) {
      const choice = "Restore a backup into an empty data folder, or go on without it: headgate repair --accept-loss";
      throw new Failure("this cannot be rebuilt, and nothing was changed", [...report, choice]);
    }
    for (const plan of plans) printLines([`Repaired ${plan.file}. The damaged file is kept as ${await plan.apply()}.`]);
    // Close the damaged log first, since the log that has replaced it has the same name.
    salvage?.close();
    if (losses.length > 0 && existsSync(logFile)) await withLog(logFile, (topics) => auditLosses(topics, plans));
    printLines(losses.length === 0 ? ["Nothing was lost."] : ["This is lost:", ...report.map((line) => `  ${line}`)]);
  } finally {
    salvage?.close();
  }
}

async function salvageIfDamaged(file: string, folder: Folder): Promise<Salvage | null> {
  try {
    const inspection = inspectSqliteLog(file);
    if (!inspection) throw new Error(`a server is using ${file}: stop it first`);
    const problems = await logProblems(inspection, true).finally(inspection.close);
    return problems.length > 0 || endFileProblems(folder, file).length > 0 ? salvageSqliteLog(file) : null;
  } catch (error) {
    if (!(error instanceof FileDamaged)) throw error;
    const step =
      "Restore a backup into an empty data folder, or set HEADGATE_DATA_DIR to a new one to start with nothing.";
    throw new Failure(`${file} is too damaged for any record to be read`, [...error.problems, step]);
  }
}

async function planForLog(file: string, folder: Folder, salvage: Salvage): Promise<RepairPlan> {
  const keys = salvage.damage.flatMap((damage) =>
    damage.kind === "records" && damage.key !== null ? [damage.key] : [],
  );
  const folded = await withLog(salvage.file, (topics) => foldState(topics, new Set(keys)));
  const losses = [
    ...endFileProblems(folder, file),
    ...salvage.damage.filter((damage) => isLoss(damage, folded)).map((damage) => describeDamage(file, damage)),
  ];
  return {
    file,
    losses,
    consequences: losses.length > 0 ? describePolicies(folded) : [],
    async apply() {
      salvage.empty(SNAPSHOT_TOPICS);
      await withLog(salvage.file, (topics) => writeSnapshots(topics, folded));
      return salvage.replaceOriginal();
    },
  };
}

/**
 * Says which policy each tenant will have after the repair. It names every tenant, because a damaged record cannot say
 * whose it was.
 */
function describePolicies({ entities }: FoldedState): string[] {
  const none = "will have no policy, and nothing will be judged until one is saved";
  const lines = tenantsIn(entities).map(({ tenant, state }) => {
    const { saved, version } = policyInForce(state);
    return saved
      ? `Tenant ${tenant} will have version ${version} of its policy. If it had a later one, save that again.`
      : `Tenant ${tenant} ${none}: headgate policy put FILE`;
  });
  return [...lines, `A tenant that is not named here is lost. Made anew, it ${none}.`];
}

/** Whether a piece of damage loses anything that cannot be rebuilt. */
function isLoss(damage: Damage, { isFromStart, rebuilt }: FoldedState): boolean {
  const isSnapshot = (topic: Topic): boolean => SNAPSHOT_TOPICS.some((each) => each === topic);
  switch (damage.kind) {
    case "structure":
      return false;
    case "end-file":
      return true;
    case "tail":
      // Snapshots are made from decisions, and a sink whose cursor is lost only sends some events again.
      return damage.counts.some(
        ([topic]) => !isSnapshot(topic) && ![...TRANSIENT_TOPICS, "deliveries"].includes(topic),
      );
    case "bounds":
    case "sum":
      return isSnapshot(damage.topic) ? !isFromStart : damage.kind === "sum";
    case "records": {
      const { topic, key } = damage;
      if (!isSnapshot(topic)) return !TRANSIENT_TOPICS.includes(topic);
      return !(isFromStart || (key !== null && (rebuilt.has(key) || key.startsWith(`${SNAPSHOT_MARKER_KEY}@`))));
    }
  }
}

function planForSpool(file: string, folder: Folder): RepairPlan[] {
  const { rows, problems: found } = inspectSpool(file);
  const problems = [...endFileProblems(folder, file), ...found];
  if (problems.length === 0) return [];
  const apply = async (): Promise<string> => {
    const aside = setAside(file);
    const spool = new SpoolFile(file);
    spool.insert(rows.map(({ topic, partition, key, value }) => ({ topic, partition, key, value })));
    spool.close();
    return aside;
  };
  return [{ file, losses: problems.map((problem) => `${problem} (it held answers given in an outage)`), apply }];
}

/**
 * Appends an event that adds the loss to every tenant's audit at the next start. It names no record, since a record's
 * key may be another tenant's.
 */
async function auditLosses(topics: Topics, plans: readonly RepairPlan[]): Promise<void> {
  const ids = new EventIds<"repair">();
  for (const { tenant } of tenantsIn(await readControlState(topics.log, undefined))) {
    for (const { file } of plans.filter(({ losses }) => losses.length > 0)) {
      const metadata = { tenant, id: ids.next(tenant, "repair"), keyId: null, traceparent: null };
      const detail = ["The operator went on without records that were damaged.", ...WHAT_TO_REPEAT].join(" ");
      const { to, record } = encodeEvent(topics, {
        metadata,
        body: { kind: "LossAccepted", file: basename(file), detail },
      });
      await topics.log.append(to, [record]);
    }
  }
}

async function withLog<T>(file: string, work: (topics: Topics) => Promise<T>): Promise<T> {
  const codecs = await openCodecs();
  const log = openSqliteLog({ file, logger: pino({ level: "silent" }) });
  return work({ log, codecs }).finally(() => log.close());
}
