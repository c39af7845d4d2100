/** Polling assertions, for tests. */

import { expect } from "vitest";

/** Like `expect`, but polls until the value matches. The timeout only ends a test that would hang. */
export const eventually = (value) => expect.poll(value, { timeout: 25_000, interval: 10 });
