/** The Kafka requests that the log sends, built on kafkajs's codecs, and the error codes that it acts on. */

/// <reference path="./kafkajs.d.ts" />
import errors from "kafkajs/src/protocol/error.js";
import protocol, { type Exchange } from "kafkajs/src/protocol/requests/index.js";

const { requests } = protocol;

/**
 * A builder for each request, in the newest version that kafkajs has. Every broker from Kafka 2.4 on accepts these
 * versions, so none is negotiated.
 */
export const api = {
  produce: unchecked(requests.Produce.protocol({ version: 7 })),
  fetch: requests.Fetch.protocol({ version: 11 }),
  listOffsets: requests.ListOffsets.protocol({ version: 3 }),
  metadata: unchecked(requests.Metadata.protocol({ version: 6 })),
  createTopics: unchecked(requests.CreateTopics.protocol({ version: 3 })),
  describeConfigs: requests.DescribeConfigs.protocol({ version: 2 }),
  saslHandshake: unchecked(requests.SaslHandshake.protocol({ version: 1 })),
  saslAuthenticate: requests.SaslAuthenticate.protocol({ version: 1 }),
  findCoordinator: requests.GroupCoordinator.protocol({ version: 2 }),
  joinGroup: unchecked(requests.JoinGroup.protocol({ version: 5 })),
  syncGroup: requests.SyncGroup.protocol({ version: 3 }),
  heartbeat: requests.Heartbeat.protocol({ version: 3 }),
  leaveGroup: requests.LeaveGroup.protocol({ version: 3 }),
  offsetCommit: requests.OffsetCommit.protocol({ version: 5 }),
  offsetFetch: requests.OffsetFetch.protocol({ version: 4 }),
};

export const ErrorCode = {
  none: 0,
  offsetOutOfRange: 1,
  unknownTopicOrPartition: 3,
  leaderNotAvailable: 5,
  notLeader: 6,
  illegalGeneration: 22,
  unknownMemberId: 25,
  rebalanceInProgress: 27,
  topicAuthorizationFailed: 29,
  unsupportedSaslMechanism: 33,
  illegalSaslState: 34,
  topicAlreadyExists: 36,
  memberIdRequired: 79,
} as const;

export const READ_UNCOMMITTED = 0;
export const READ_COMMITTED = 1;

/** Throws kafkajs's error for a broker's error code, unless the code means success. */
export function checkCode(code: number): void {
  if (code !== ErrorCode.none) throw errors.createErrorFromCode(code);
}

/** The broker's error code, or null if the error did not come from a broker. */
export function codeOf(error: unknown): number | null {
  return error instanceof Error && "code" in error && typeof error.code === "number" ? error.code : null;
}

/** Whether the broker refused for a reason that a retry will not cure, such as a missing permission. */
export function isFinalRefusal(error: unknown): boolean {
  return error instanceof Error && codeOf(error) !== null && "retriable" in error && error.retriable === false;
}

/** Takes the result out of a response about a single partition. */
export function onlyPartition<T>(topics: readonly { readonly partitions: readonly T[] }[]): T {
  const partition = topics[0]?.partitions[0];
  if (partition === undefined) throw new Error("the broker's answer leaves out the partition");
  return partition;
}

/**
 * Turns off kafkajs's check of a response's error codes. It is for callers that need the rest of the response, which
 * kafkajs would discard.
 */
function unchecked<Request, Response>(
  build: (request: Request) => Exchange<Response>,
): (request: Request) => Exchange<Response> {
  return (fields) => {
    const { request, response } = build(fields);
    return { request, response: { decode: response.decode, parse: async (decoded) => decoded } };
  };
}
