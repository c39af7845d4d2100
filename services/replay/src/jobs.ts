/** Queues and runs replay jobs, one at a time for each tenant. */

import { messageOf } from "@headgate/common/errors";
import type { QueryOf, ReplayJob, ReplayRequest, ReplyBody, Sealed } from "@headgate/schemas";
import type { PartitionContext } from "./context.ts";
import { limits } from "./limits.ts";
import { leaseWorker, type WorkerLease } from "./threads.ts";

type Job = { summary: ReplayJob; report: Sealed | null; lease: WorkerLease | null };

/** A tenant's jobs, newest first. `latest` resolves when they have all ended. */
type Queue = { jobs: Job[]; latest: Promise<void> };

/** A partition's replay jobs. They are kept only in memory, because one that is lost can be started again. */
export class Jobs {
  readonly #context: PartitionContext;
  readonly #queues = new Map<string, Queue>();

  constructor(context: PartitionContext) {
    this.#context = context;
  }

  start(tenant: string, { id, request }: QueryOf<"StartReplay">): ReplyBody {
    if (this.#find(tenant, id)) return this.show(tenant, id);
    const queue = this.#queues.get(tenant) ?? { jobs: [], latest: Promise.resolve() };
    if (queue.jobs.filter(isUnfinished).length >= limits.unfinishedJobsMax) {
      return {
        kind: "Busy",
        message: `${limits.unfinishedJobsMax} replays are unfinished. Wait for one, or cancel it.`,
      };
    }
    const times = { createdAtMs: Date.now(), endedAtMs: null };
    const summary = { id, status: "queued", decisionsRead: 0, decisionsToRead: 0, ...times, error: null } as const;
    const job = { summary, report: null, lease: null };
    const until = this.#context.follower.offset;
    queue.jobs = [job, ...queue.jobs].filter((each, index) => index < limits.jobsKept || isUnfinished(each));
    queue.latest = queue.latest.then(() => this.#run(tenant, job, request, until));
    this.#queues.set(tenant, queue);
    return this.show(tenant, id);
  }

  list(tenant: string): ReplyBody {
    const jobs = this.#queues.get(tenant)?.jobs ?? [];
    return { kind: "ReplaysFound", jobs: jobs.map(({ summary }) => summary), report: null };
  }

  show(tenant: string, id: string): ReplyBody {
    const job = this.#find(tenant, id);
    return job ? { kind: "ReplaysFound", jobs: [job.summary], report: job.report } : { kind: "NothingFound" };
  }

  cancel(tenant: string, id: string): ReplyBody {
    const job = this.#find(tenant, id);
    if (job) finish(job, { status: "cancelled" });
    return this.show(tenant, id);
  }

  #find(tenant: string, id: string): Job | undefined {
    return this.#queues.get(tenant)?.jobs.find(({ summary }) => summary.id === id);
  }

  async #run(tenant: string, job: Job, request: ReplayRequest, until: number): Promise<void> {
    const { sealer, logger, signal } = this.#context;
    if (!isUnfinished(job)) return;
    try {
      job.lease = leaseWorker(this.#context, "jobs", tenant, async (decisionsRead, decisionsToRead) => {
        if (isUnfinished(job)) job.summary = { ...job.summary, status: "running", decisionsRead, decisionsToRead };
      });
      const { worker } = job.lease;
      await worker.replay({ ...request, afterSequence: 0 }, until);
      job.report = sealer.seal(tenant, Buffer.from(await worker.report()));
      finish(job, { status: "done", decisionsRead: job.summary.decisionsToRead });
    } catch (err) {
      if (isUnfinished(job) && !signal.aborted) logger.error({ err, tenant, id: job.summary.id }, "a replay failed");
      finish(job, { status: "failed", error: messageOf(err) });
    }
  }
}

function isUnfinished({ summary }: Job): boolean {
  return summary.endedAtMs === null;
}

function finish(job: Job, ending: Partial<ReplayJob>): void {
  if (isUnfinished(job)) job.summary = { ...job.summary, ...ending, endedAtMs: Date.now() };
  job.lease?.end();
  job.lease = null;
}
