// Types for the parts of kafkajs 2.2.4 that lie below its public API. Int64 fields are decimal strings.

declare module "kafkajs/src/protocol/requests/index.js" {
  import type Encoder from "kafkajs/src/protocol/encoder.js";

  /** A request, with the decoder for its response. */
  export type Exchange<Response> = {
    readonly request: { readonly apiName: string; readonly apiVersion: number; encode(): Promise<Encoder> };
    readonly response: {
      decode(payload: Buffer): Promise<Response>;
      /** Throws on the first error code anywhere in the response. */
      parse(decoded: Response): Promise<Response>;
    };
  };

  type Api<Version, Request, Response> = {
    protocol(options: { version: Version }): (request: Request) => Exchange<Response>;
  };

  type ByTopic<Partition> = readonly { topic: string; partitions: readonly Partition[] }[];
  type Node = { nodeId: number; host: string; port: number };
  type InGroup = { groupId: string; memberId: string };

  export type Produced = { topics: { partitions: { errorCode: number; baseOffset: string }[] }[] };

  export type Metadata = {
    brokers: Node[];
    controllerId: number;
    topicMetadata: {
      topic: string;
      topicErrorCode: number;
      partitionMetadata: { partitionId: number; leader: number; replicas: number[]; isr: number[] }[];
    }[];
  };

  export type NewTopic = {
    topic: string;
    numPartitions: number;
    replicationFactor: number;
    configEntries: { name: string; value: string }[];
  };

  export type GroupMember = { memberId: string; memberMetadata: Buffer };
  export type GroupAssignment = { memberId: string; memberAssignment: Buffer };

  const protocol: {
    requests: {
      Produce: Api<7, Record<string, never>, Produced>;
      Fetch: Api<
        11,
        {
          isolationLevel: 0 | 1;
          maxWaitTime: number;
          minBytes: number;
          maxBytes: number;
          topics: ByTopic<{ partition: number; fetchOffset: number; maxBytes: number }>;
        },
        unknown
      >;
      ListOffsets: Api<
        3,
        { isolationLevel: 0 | 1; topics: ByTopic<{ partition: number; timestamp: number }> },
        { responses: ByTopic<{ offset: string }> }
      >;
      Metadata: Api<6, { topics: readonly string[]; allowAutoTopicCreation: false }, Metadata>;
      CreateTopics: Api<
        3,
        { topics: readonly NewTopic[]; timeout: number },
        { topicErrors: { topic: string; errorCode: number; errorMessage: string | null }[] }
      >;
      DescribeConfigs: Api<
        2,
        { resources: { type: number; name: string }[] },
        { resources: { resourceName: string; configEntries: { configName: string; configValue: string | null }[] }[] }
      >;
      SaslHandshake: Api<1, { mechanism: string }, { errorCode: number; enabledMechanisms: string[] }>;
      SaslAuthenticate: Api<1, { authBytes: Buffer }, { authBytes: Buffer; sessionLifetimeMs: string }>;
      GroupCoordinator: Api<2, { groupId: string }, { coordinator: Node }>;
      JoinGroup: Api<
        5,
        InGroup & {
          sessionTimeout: number;
          rebalanceTimeout: number;
          protocolType: "consumer";
          groupProtocols: { name: string; metadata: Buffer }[];
        },
        { errorCode: number; generationId: number; leaderId: string; memberId: string; members: GroupMember[] }
      >;
      SyncGroup: Api<
        3,
        InGroup & { generationId: number; groupAssignment: GroupAssignment[] },
        { memberAssignment: Buffer }
      >;
      Heartbeat: Api<3, InGroup & { groupGenerationId: number }, unknown>;
      LeaveGroup: Api<3, InGroup, unknown>;
      OffsetCommit: Api<
        5,
        InGroup & { groupGenerationId: number; topics: ByTopic<{ partition: number; offset: number }> },
        unknown
      >;
      OffsetFetch: Api<
        4,
        { groupId: string; topics: ByTopic<{ partition: number }> },
        { responses: ByTopic<{ offset: string }> }
      >;
    };
  };
  export default protocol;
}

declare module "kafkajs/src/network/connection.js" {
  import type { Socket } from "node:net";
  import type { Exchange } from "kafkajs/src/protocol/requests/index.js";

  export type KafkajsLogger = Record<"debug" | "info" | "warn" | "error", () => void> & { namespace(): KafkajsLogger };

  export default class Connection {
    constructor(options: {
      host: string;
      port: number;
      clientId: string;
      logger: KafkajsLogger;
      socketFactory(options: { onConnect: () => void }): Socket;
      connectionTimeout: number;
      requestTimeout: number;
      enforceRequestTimeout: boolean;
    });
    connect(): Promise<unknown>;
    send<Response>(exchange: Exchange<Response>): Promise<Response>;
  }
}

declare module "kafkajs/src/broker/saslAuthenticator/*" {
  import type { KafkajsLogger } from "kafkajs/src/network/connection.js";

  type Step = {
    request: { encode(): Promise<Buffer> };
    response: { decode(bytes: Buffer): Promise<unknown>; parse(decoded: unknown): Promise<unknown> };
  };

  export default function provider(credentials: { username: string; password: string }): (wire: {
    logger: KafkajsLogger;
    saslAuthenticate(step: Step): Promise<unknown>;
  }) => {
    authenticate(): Promise<void>;
  };
}

declare module "kafkajs/src/protocol/encoder.js" {
  export default class Encoder {
    writeBoolean(value: boolean): this;
    writeInt16(value: number): this;
    writeInt32(value: number): this;
    writeString(value: string | null): this;
    writeBytes(value: Buffer): this;
  }
}

declare module "kafkajs/src/protocol/decoder.js" {
  export default class Decoder {
    constructor(buffer: Buffer);
    forward(bytes: number): void;
    readInt16(): number;
    readInt32(): number;
    readInt64(): bigint;
    readString(): string | null;
    readBytes(): Buffer | null;
    readArray<T>(readItem: () => T): T[];
    readVarInt(): number;
    readVarLong(): { toNumber(): number };
    readVarIntBytes(): Buffer | null;
    readVarIntString(): string | null;
  }
}

declare module "kafkajs/src/protocol/error.js" {
  const errors: { createErrorFromCode(code: number): Error };
  export default errors;
}

declare module "kafkajs/src/protocol/recordBatch/crc32C/crc32C.js" {
  export default function crc32C(bytes: Buffer): number;
}

declare module "kafkajs/src/producer/partitioners/default/murmur2.js" {
  export default function murmur2(key: string): number;
}

declare module "kafkajs/src/consumer/assignerProtocol.js" {
  const protocol: typeof import("kafkajs").AssignerProtocol;
  export default protocol;
}
