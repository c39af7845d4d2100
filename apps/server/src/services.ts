/** The names of the services that `headgate serve` can run. */

export const SERVICES = ["front", "decider", "recorder", "approvals", "replay", "sinks"] as const;
export type Service = (typeof SERVICES)[number];
