/** Matches and narrows the permissions of mandates and runs. */

import type { Permission } from "@headgate/schemas";

const FIELDS = ["route", "tool", "action", "resourceKind"] as const;

/**
 * The permission that a call needs under the mandate's policy, and under today's. They may differ in action and kind.
 */
export type NeededPermissions = { readonly pinned: Permission; readonly today: Permission };

function matches(pattern: string, name: string): boolean {
  return pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern;
}

/** Whether any of the permissions allows the call. */
export function permits(permissions: readonly Permission[], call: Permission): boolean {
  return permissions.some((permission) => FIELDS.every((field) => matches(permission[field], call[field])));
}

/**
 * Whether a call is permitted under both policies. So a change of policy can take a tool from a run, but never give it
 * one.
 */
export function permitsBoth(permissions: readonly Permission[], { pinned, today }: NeededPermissions): boolean {
  return permits(permissions, pinned) && permits(permissions, today);
}

/** Patterns are names or prefixes, so what two have in common is the narrower, or nothing. */
function narrower(a: string, b: string): string | null {
  if (matches(a, b)) return b;
  return matches(b, a) ? a : null;
}

/**
 * The permissions that allow exactly the calls that both lists allow. It goes by whole permissions, and never mixes the
 * fields of two in one list.
 */
export function intersection(granted: readonly Permission[], requested: readonly Permission[]): Permission[] {
  const common = new Map<string, Permission>();
  for (const a of granted) {
    for (const b of requested) {
      const [route, tool, action, resourceKind] = FIELDS.map((field) => narrower(a[field], b[field]));
      if (route == null || tool == null || action == null || resourceKind == null) continue;
      common.set(JSON.stringify([route, tool, action, resourceKind]), { route, tool, action, resourceKind });
    }
  }
  return [...common.values()];
}
