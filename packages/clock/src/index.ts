/** Time that survives a wrong or jumping system clock. */

export { Clock, clock } from "./clock.ts";
export { confirmedMsOf, LogTime, type Moment, type StoredMoment } from "./log-time.ts";
