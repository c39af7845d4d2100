/** Apart from the report's schema, so that a browser can have these without Zod or the engine. */
export const ANSWERS = ["allow", "warn", "require_approval", "block"] as const;
export const CHANGES = ["newly_blocked", "newly_held", "newly_allowed", "newly_warned", "no_longer_warned"] as const;
export type Change = (typeof CHANGES)[number];
