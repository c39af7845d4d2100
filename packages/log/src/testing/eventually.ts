import { expect } from "vitest";

/** `expect` for a value that is on its way. The limit only ends a test that would hang. */
export const eventually = (value) => expect.poll(value, { timeout: 25_000, interval: 10 });
