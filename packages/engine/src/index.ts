/**
 * A tenant's state machine. `decide` turns an event into an outcome and changes of state, `evolve` applies a change, and
 * `needs` says what to load first. The engine has no I/O, clock or randomness.
 */

export { type DecideResult, deadlineOf, decide, ENGINE_VERSION } from "./decide.ts";
export { evolve } from "./evolve.ts";
export { needs } from "./needs.ts";
export type { Input } from "./state/draft.ts";
export type { State } from "./state/entities.ts";
