/** The answers to a call, from the mildest to the strictest. */
export const ANSWERS = ["allow", "warn", "require_approval", "block"] as const;
/** The ways in which a call's answer can change. */
export const CHANGES = ["newly_blocked", "newly_held", "newly_allowed", "newly_warned", "no_longer_warned"] as const;
export type Change = (typeof CHANGES)[number];
