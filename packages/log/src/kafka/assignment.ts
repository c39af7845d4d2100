import protocol from "kafkajs/src/consumer/assignerProtocol.js";
import type { GroupAssignment, GroupMember } from "kafkajs/src/protocol/requests/index.js";

const { MemberAssignment, MemberMetadata } = protocol;
const NO_BYTES = Buffer.alloc(0);

export type Holder = { readonly memberId: string; readonly partitions: readonly number[] };

/** Shares partitions evenly and moves as few as it can, since a partition's new holder must restore its state. */
export function share(count: number, holders: readonly Holder[]): Holder[] {
  const free = new Set(Array.from({ length: count }, (_, partition) => partition));
  const shares = holders
    .toSorted((a, b) => b.partitions.length - a.partitions.length)
    .map(({ memberId, partitions: held }, rank) => {
      const quota = Math.floor(count / holders.length) + (rank < count % holders.length ? 1 : 0);
      const partitions: number[] = [];
      for (const partition of held) if (partitions.length < quota && free.delete(partition)) partitions.push(partition);
      return { memberId, quota, partitions };
    });
  const unheld = [...free];
  return shares.map(({ memberId, quota, partitions }) => ({
    memberId,
    partitions: [...partitions, ...unheld.splice(0, quota - partitions.length)],
  }));
}

/** What a member tells the group's leader. It is the consumer protocol, so Kafka's own tools show owners and lag. */
export function subscription(topic: string, held: readonly number[]): { name: string; metadata: Buffer } {
  const metadata = MemberMetadata.encode({ version: 0, topics: [topic], userData: encodePartitions(topic, held) });
  return { name: "headgate-sticky", metadata };
}

export function assign(topic: string, count: number, members: readonly GroupMember[]): GroupAssignment[] {
  const holders = members.map(({ memberId, memberMetadata }) => ({
    memberId,
    partitions: decodePartitions(topic, MemberMetadata.decode(memberMetadata)?.userData ?? NO_BYTES),
  }));
  return share(count, holders).map(({ memberId, partitions }) => ({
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
