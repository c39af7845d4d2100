export type { Hold, RequestStore, WaitOptions } from "./admission.ts";
export { CallRefused, HeadgateError, OutputWithheld, RequestFailed } from "./errors.ts";
export { type GuardOptions, type PromptRecord, Session, type SessionOptions, type ToolOptions } from "./session.ts";
