import type { QueryOf, ReplayJob, ReplayRequest, ReplyBody, Sealed } from "@headgate/schemas";
import { type Engagement, engage } from "./engagement.ts";
import { limits } from "./limits.ts";
import type { Desk } from "./parts.ts";

type Job = { standing: ReplayJob; report: Sealed | null; engagement: Engagement | null };

/** `jobs` are newest first. `latest` ends when they all have. */
type Queue = { jobs: Job[]; latest: Promise<void> };

/** A partition's replay jobs. They are in memory only: one that is lost can be asked for again. */
export class Jobs {
  readonly #desk: Desk;
  readonly #queues = new Map<string, Queue>();

  constructor(desk: Desk) {
    this.#desk = desk;
  }

  start(tenant: string, { id, request: order }: QueryOf<"StartReplay">): ReplyBody {
    if (this.#find(tenant, id)) return this.show(tenant, id);
    const queue = this.#queues.get(tenant) ?? { jobs: [], latest: Promise.resolve() };
    if (queue.jobs.filter(isUnfinished).length >= limits.unfinishedJobsMax) {
      return {
        kind: "Busy",
        message: `${limits.unfinishedJobsMax} replays are unfinished. Wait for one, or cancel it.`,
      };
    }
    const times = { createdAtMs: Date.now(), endedAtMs: null };
    const standing = { id, status: "queued", decisionsRead: 0, decisionsToRead: 0, ...times, error: null } as const;
    const job = { standing, report: null, engagement: null };
    const until = this.#desk.follower.offset;
    queue.jobs = [job, ...queue.jobs].filter((each, index) => index < limits.jobsKept || isUnfinished(each));
    queue.latest = queue.latest.then(() => this.#run(tenant, job, order, until));
    this.#queues.set(tenant, queue);
    return this.show(tenant, id);
  }

  list(tenant: string): ReplyBody {
    const jobs = this.#queues.get(tenant)?.jobs ?? [];
    return { kind: "ReplaysFound", jobs: jobs.map(({ standing }) => standing), report: null };
  }

  show(tenant: string, id: string): ReplyBody {
    const job = this.#find(tenant, id);
    return job ? { kind: "ReplaysFound", jobs: [job.standing], report: job.report } : { kind: "NothingFound" };
  }

  cancel(tenant: string, id: string): ReplyBody {
    const job = this.#find(tenant, id);
    if (job) finish(job, { status: "cancelled" });
    return this.show(tenant, id);
  }

  #find(tenant: string, id: string): Job | undefined {
    return this.#queues.get(tenant)?.jobs.find(({ standing }) => standing.id === id);
  }

  async #run(tenant: string, job: Job, order: ReplayRequest, until: number): Promise<void> {
    const { sealer, logger, signal } = this.#desk;
    if (!isUnfinished(job)) return;
    try {
      job.engagement = engage(this.#desk, "jobs", tenant, async (decisionsRead, decisionsToRead) => {
        if (isUnfinished(job)) job.standing = { ...job.standing, status: "running", decisionsRead, decisionsToRead };
      });
      const { analyst } = job.engagement;
      await analyst.replay({ ...order, afterSequence: 0 }, until);
      job.report = sealer.seal(tenant, Buffer.from(await analyst.report()));
      finish(job, { status: "done", decisionsRead: job.standing.decisionsToRead });
    } catch (err) {
      if (isUnfinished(job) && !signal.aborted) logger.error({ err, tenant, id: job.standing.id }, "a replay failed");
      finish(job, { status: "failed", error: err instanceof Error ? err.message : String(err) });
    }
  }
}

function isUnfinished({ standing }: Job): boolean {
  return standing.endedAtMs === null;
}

function finish(job: Job, ending: Partial<ReplayJob>): void {
  if (isUnfinished(job)) job.standing = { ...job.standing, ...ending, endedAtMs: Date.now() };
  job.engagement?.end();
  job.engagement = null;
}
