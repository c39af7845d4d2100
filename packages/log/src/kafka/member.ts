/** Membership of a Kafka consumer group: joining, heartbeats, rebalances and committed offsets. */

import { pause } from "@headgate/common/backoff";
import type { Logger } from "pino";
import { Claims, COMMIT_INTERVAL_MS, type Progress, type Work } from "../claims.ts";
import type { Membership } from "../port.ts";
import { assign, decodePartitions, subscription } from "./assignment.ts";
import type { Cluster } from "./cluster.ts";
import { REQUEST_TIMEOUT_MS } from "./connection.ts";
import { api, checkCode, codeOf, ErrorCode, isFinalRefusal, onlyPartition } from "./protocol.ts";
import { retry } from "./retry.ts";
import type { Route } from "./route.ts";

/**
 * The longest time between heartbeats. Members learn of a rebalance from a heartbeat, so this is also how long a
 * handover may take.
 */
const HEARTBEAT_INTERVAL_MS_MAX = 500;
const RETRY_PAUSE_MS = 200;
/**
 * How many failures in a row cause a warning. A few are routine, since a new cluster has no coordinator until one is
 * asked for.
 */
const FAILURES_BEFORE_WARNING = 10;
const NO_GENERATION = -1;

export type MemberOptions = {
  readonly cluster: Cluster;
  readonly groupId: string;
  readonly topic: string;
  readonly partitionCount: number;
  readonly sessionTimeoutMs: number;
  readonly logger: Logger;
};

/** A member of a Kafka consumer group. It fetches no records: the group only decides who owns which partition. */
export class Member implements Membership {
  /**
   * Resolves at the first assignment, or at the first failure that a retry may cure. It rejects if the broker refuses
   * this member for good.
   */
  readonly started: Promise<void>;
  readonly #options: MemberOptions;
  readonly #claims: Claims;
  readonly #session: Route;
  readonly #offsets: Route;
  readonly #stopping = new AbortController();
  readonly #loops: Promise<unknown>;
  #memberId = "";
  /** The generation whose assignment the claims reflect. */
  #generation = NO_GENERATION;
  #leaving: Promise<void> | null = null;

  constructor(options: MemberOptions, work: Work) {
    this.#options = options;
    this.#session = options.cluster.coordinatorRoute(options.groupId);
    this.#offsets = options.cluster.coordinatorRoute(options.groupId);
    this.#claims = new Claims(
      work,
      { load: (partition, signal) => this.#load(partition, signal), save: (progress) => this.#save(progress) },
      options.logger,
    );
    this.started = this.#rebalance().catch((error: unknown) => {
      if (isFinalRefusal(error) && !this.#mustRejoin(error)) throw error;
    });
    this.#loops = this.started.then(
      () => Promise.all([this.#stayInGroup(), this.#saveOnTimer()]),
      () => {},
    );
  }

  /** Whether the group has ever given this member an assignment, even an empty one. */
  get hasJoined(): boolean {
    return this.#generation !== NO_GENERATION;
  }

  leave(): Promise<void> {
    this.#leaving ??= this.#leave();
    return this.#leaving;
  }

  async #leave(): Promise<void> {
    const { groupId, logger } = this.#options;
    await this.#claims.end();
    this.#stopping.abort();
    this.#session.close();
    await this.#loops;
    await this.#claims.saveProgress();
    try {
      if (this.#memberId !== "") await this.#offsets.send(api.leaveGroup({ groupId, memberId: this.#memberId }));
    } catch (err) {
      logger.warn({ err }, "could not leave the group, which will notice when the session times out");
    }
    this.#offsets.close();
  }

  /**
   * Sends heartbeats and joins again when asked to. No error ends this loop. Claims are kept through an outage, since
   * only the coordinator knows whether they are lost.
   */
  async #stayInGroup(): Promise<void> {
    const { groupId, sessionTimeoutMs, logger } = this.#options;
    const { signal } = this.#stopping;
    let assigned = this.#generation !== NO_GENERATION;
    let failures = 0;
    while (!signal.aborted) {
      try {
        if (!assigned) await this.#rebalance();
        assigned = true;
        await this.#session.send(
          api.heartbeat({ groupId, memberId: this.#memberId, groupGenerationId: this.#generation }),
          Math.min(sessionTimeoutMs / 2, REQUEST_TIMEOUT_MS),
        );
        failures = 0;
        await pause(Math.min(sessionTimeoutMs / 6, HEARTBEAT_INTERVAL_MS_MAX), signal);
      } catch (err) {
        if (this.#mustRejoin(err)) {
          // This is the last chance to tell the partitions' next owners how far the work has come.
          if (assigned) await this.#claims.saveProgress();
          assigned = false;
        } else if (!signal.aborted) {
          if (++failures === FAILURES_BEFORE_WARNING)
            logger.warn({ err }, "cannot reach the group, and will keep trying");
          await pause(RETRY_PAUSE_MS, signal);
        }
      }
    }
  }

  /**
   * Whether an error from the coordinator means that this member must join again. If the group has dropped the member,
   * this also gives up its partitions.
   */
  #mustRejoin(error: unknown): boolean {
    const code = codeOf(error);
    if (code === ErrorCode.rebalanceInProgress) return true;
    if (code !== ErrorCode.unknownMemberId && code !== ErrorCode.illegalGeneration) return false;
    if (code === ErrorCode.unknownMemberId) this.#memberId = "";
    this.#options.logger.warn({ partitions: this.#claims.partitions }, "the group went on without this member");
    this.#claims.assign([]);
    return true;
  }

  async #rebalance(): Promise<void> {
    const { groupId, topic, partitionCount, sessionTimeoutMs, logger } = this.#options;
    const timeoutMs = sessionTimeoutMs + REQUEST_TIMEOUT_MS;
    const { errorCode, memberId, generationId, leaderId, members } = await this.#session.send(
      api.joinGroup({
        groupId,
        memberId: this.#memberId,
        sessionTimeout: sessionTimeoutMs,
        rebalanceTimeout: sessionTimeoutMs,
        protocolType: "consumer",
        groupProtocols: [subscription(topic, this.#claims.partitions)],
      }),
      timeoutMs,
    );
    if (errorCode === ErrorCode.none || errorCode === ErrorCode.memberIdRequired) this.#memberId = memberId;
    else this.#session.reset();
    if (errorCode === ErrorCode.memberIdRequired) return this.#rebalance();
    checkCode(errorCode);

    const groupAssignment = memberId === leaderId ? assign(topic, partitionCount, members) : [];
    const synced = await this.#session.send(
      api.syncGroup({ groupId, memberId, generationId, groupAssignment }),
      timeoutMs,
    );
    const partitions = decodePartitions(topic, synced.memberAssignment);
    this.#generation = generationId;
    this.#claims.assign(partitions);
    logger.info({ partitions, generation: generationId }, "assigned partitions");
  }

  async #saveOnTimer(): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      await this.#claims.saveProgress();
      await pause(COMMIT_INTERVAL_MS, signal);
    }
  }

  async #save(progress: readonly Progress[]): Promise<void> {
    const { groupId, topic } = this.#options;
    const topics = [{ topic, partitions: progress }];
    await this.#offsets.send(
      api.offsetCommit({ groupId, memberId: this.#memberId, groupGenerationId: this.#generation, topics }),
    );
  }

  #load(partition: number, signal: AbortSignal): Promise<number | null> {
    const { groupId, topic } = this.#options;
    return retry({ forMs: Infinity, signal, shouldRetry: (error) => !isFinalRefusal(error) }, async () => {
      const request = api.offsetFetch({ groupId, topics: [{ topic, partitions: [{ partition }] }] });
      const offset = Number(onlyPartition((await this.#offsets.send(request)).responses).offset);
      return offset < 0 ? null : offset;
    });
  }
}
