/**
 * The sticky assignment of a topic's partitions to a group's members, and its encoding in Kafka's consumer protocol.
 */

import protocol from "kafkajs/src/consumer/assignerProtocol.js";
import type { GroupAssignment, GroupMember } from "kafkajs/src/protocol/requests/index.js";

const { MemberAssignment, MemberMetadata } = protocol;
const NO_BYTES = Buffer.alloc(0);

export type MemberPartitions = { readonly memberId: string; readonly partitions: readonly number[] };

/**
 * Shares partitions evenly among members. It moves as few as it can, since a partition's new owner must restore its
 * state.
 */
export function balancePartitions(count: number, current: readonly MemberPartitions[]): MemberPartitions[] {
  const free = new Set(Array.from({ length: count }, (_, partition) => partition));
  const shares = current
    .toSorted((a, b) => b.partitions.length - a.partitions.length)
    .map(({ memberId, partitions: owned }, rank) => {
      const quota = Math.floor(count / current.length) + (rank < count % current.length ? 1 : 0);
      const partitions: number[] = [];
      for (const partition of owned)
        if (partitions.length < quota && free.delete(partition)) partitions.push(partition);
      return { memberId, quota, partitions };
    });
  const unowned = [...free];
  return shares.map(({ memberId, quota, partitions }) => ({
    memberId,
    partitions: [...partitions, ...unowned.splice(0, quota - partitions.length)],
  }));
}

/**
 * Encodes what a member tells the group's leader: its topic, and the partitions that it owns. It uses the standard
 * consumer protocol, so that Kafka's own tools show owners and lag.
 */
export function subscription(topic: string, owned: readonly number[]): { name: string; metadata: Buffer } {
  const metadata = MemberMetadata.encode({ version: 0, topics: [topic], userData: encodePartitions(topic, owned) });
  return { name: "headgate-sticky", metadata };
}

/** Computes and encodes every member's assignment. Only the group's leader calls it. */
export function assign(topic: string, count: number, members: readonly GroupMember[]): GroupAssignment[] {
  const current = members.map(({ memberId, memberMetadata }) => ({
    memberId,
    partitions: decodePartitions(topic, MemberMetadata.decode(memberMetadata)?.userData ?? NO_BYTES),
  }));
  return balancePartitions(count, current).map(({ memberId, partitions }) => ({
    memberId,
    memberAssignment: encodePartitions(topic, partitions),
  }));
}

export function decodePartitions(topic: string, bytes: Buffer): number[] {
  return MemberAssignment.decode(bytes)?.assignment[topic] ?? [];
}

function encodePartitions(topic: string, partitions: readonly number[]): Buffer {
  return MemberAssignment.encode({ version: 0, assignment: { [topic]: [...partitions] }, userData: NO_BYTES });
}
