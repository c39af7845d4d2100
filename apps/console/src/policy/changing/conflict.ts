/** Describes a conflict, in which the policy changed after a draft or a shadow was based on it. */

/** The version that a change was made for. `since` says in words when that was. */
export type BaseVersion = { readonly version: number; readonly since: string };

export const draftBase = (version: number): BaseVersion => ({ version, since: "this draft was begun" });
export const shadowBase = (version: number): BaseVersion => ({ version, since: "the shadow was set" });

export function describeConflict({ version, since }: BaseVersion, active: number): string {
  return `The policy has gone from version ${version} to ${active} since ${since}.`;
}
