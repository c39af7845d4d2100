export { startKafka } from "./kafka.ts";
export { startRedis } from "./redis.ts";
export { type LocalServer, type StartOptions, Unavailable } from "./server.ts";
