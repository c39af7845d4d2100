/** Talks to a Confluent-compatible Schema Registry. */

import { setTimeout as sleep } from "node:timers/promises";

const REQUEST_TIMEOUT_MS = 5000;
const REGISTER_ATTEMPTS_MAX = 5;
const REGISTER_BACKOFF_MS = 200;
const SCHEMA_NOT_FOUND = 40403;

/** The two things that Headgate asks of a Confluent-compatible Schema Registry. */
export type Registry = {
  /**
   * Gives the schema's id. A new subject is made BACKWARD compatible, and an existing one keeps its level.
   * It rejects if that level refuses the schema.
   */
  register(subject: string, schemaText: string): Promise<number>;
  /** Gives null for an id that names no Avro schema, and rejects if the registry cannot be reached. */
  schemaText(id: number): Promise<string | null>;
};

/** Connects to a registry. A user and password in the URL are sent as basic authentication. */
export async function openRegistry(url: string): Promise<Registry> {
  const { COMPATIBILITY, SchemaRegistry, SchemaType } = await import("./registry-client.ts");
  const { origin, pathname, username, password } = new URL(url);
  const host = origin + pathname.replace(/\/$/, "");
  const credentials = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64");
  const headers: Record<string, string> = username ? { authorization: `Basic ${credentials}` } : {};
  const client = new SchemaRegistry({
    host,
    middlewares: [() => ({ request: (request) => request.enhance({ headers, timeout: REQUEST_TIMEOUT_MS }) })],
  });

  /** Fetches one field of a response. The client does not pass on two that we need. */
  async function read(path: string, field: "compatibilityLevel" | "error_code"): Promise<unknown> {
    const response = await fetch(host + path, { headers, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
    const body: unknown = await response.json().catch(() => null);
    return body instanceof Object ? Reflect.get(body, field) : undefined;
  }

  // The client refuses any subject whose level differs from the one it is given.
  async function registerOnce(subject: string, schema: string): Promise<number> {
    const level = await read(`/config/${encodeURIComponent(subject)}`, "compatibilityLevel");
    const compatibility = Object.values(COMPATIBILITY).find((known) => known === level) ?? COMPATIBILITY.BACKWARD;
    return (await client.register({ type: SchemaType.AVRO, schema }, { subject, compatibility })).id;
  }

  // A 404 alone may be a gateway's, and must not send good records to dead-letters.
  async function meansNoAvroSchema(error: unknown, id: number): Promise<boolean> {
    if (!(error instanceof Error)) return false;
    const fetchedButUnparsable = error.name === "ConfluentSchemaRegistryArgumentError";
    if (fetchedButUnparsable) return true;
    if (!("status" in error) || error.status !== 404) return false;
    return (await read(`/schemas/ids/${id}`, "error_code")) === SCHEMA_NOT_FOUND;
  }

  const failure = (what: string, cause: unknown) =>
    new Error(`Schema Registry at ${host}: could not ${what}: ${firstLine(cause)}`, { cause });

  return {
    async register(subject, schema) {
      // Creating a subject and setting its level are two requests, so services that start together collide.
      for (let attempt = 1; ; attempt++) {
        try {
          return await registerOnce(subject, schema);
        } catch (error) {
          if (attempt === REGISTER_ATTEMPTS_MAX) throw failure(`register ${subject}`, error);
          await sleep(Math.random() * REGISTER_BACKOFF_MS);
        }
      }
    },
    async schemaText(id) {
      try {
        const schema = await client.getSchema(id);
        return "createResolver" in schema ? JSON.stringify(schema) : null;
      } catch (error) {
        if (await meansNoAvroSchema(error, id)) return null;
        throw failure(`fetch schema ${id}`, error);
      }
    },
  };
}

// The first line of an error's reason. fetch keeps that in `cause`, and Apicurio follows a refusal with both schemas in
// full.
function firstLine(error: unknown): string {
  const reason = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  return (reason instanceof Error ? reason.message : String(reason)).split("\n", 1).join("");
}
