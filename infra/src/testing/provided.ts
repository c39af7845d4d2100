/** Declares what the global setup provides to test files. */

export type Servers = { kafkaBrokers: string[]; redisUrl: string };

declare module "vitest" {
  interface ProvidedContext {
    /** Absent where the servers cannot be had. */
    servers?: Servers;
  }
}
