/** The client for agents, published as `headgate/client`. docs/client.md describes it. */

export type { Hold, RequestStore, WaitOptions } from "./checking.ts";
export { CallRefused, HeadgateError, OutputWithheld, RequestFailed } from "./errors.ts";
export { type GuardOptions, type PromptRecord, Session, type SessionOptions, type ToolOptions } from "./session.ts";
