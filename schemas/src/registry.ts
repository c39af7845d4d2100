/** The two things that Headgate asks of a Confluent-compatible Schema Registry. */
export type Registry = {
  /** Gives the schema's id. It rejects if the subject's compatibility rule refuses the schema. */
  register(subject: string, schemaText: string): Promise<number>;
  /** Gives null for an id that names no Avro schema, and rejects if the registry cannot be reached. */
  schemaText(id: number): Promise<string | null>;
};

/** A user and password in the URL are sent as basic authentication. */
export async function openRegistry(url: string): Promise<Registry> {
  const { SchemaRegistry, SchemaType } = await import("@kafkajs/confluent-schema-registry");
  const { origin, pathname, username, password } = new URL(url);
  const client = new SchemaRegistry({
    host: origin + pathname.replace(/\/$/, ""),
    ...(username && { auth: { username: decodeURIComponent(username), password: decodeURIComponent(password) } }),
  });
  return {
    async register(subject, schema) {
      return (await client.register({ type: SchemaType.AVRO, schema }, { subject })).id;
    },
    async schemaText(id) {
      try {
        const schema = await client.getSchema(id);
        return "createResolver" in schema ? JSON.stringify(schema) : null;
      } catch (error) {
        if (error instanceof Error && "status" in error && error.status === 404) return null;
        throw error;
      }
    },
  };
}
