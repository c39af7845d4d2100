import type { JsonObject } from "@headgate/policy";

/** What Claude Code sends to a hook beside a tool's input. */
export type HookContext = { readonly tool: string; readonly cwd: string };

const SHELLS = ["Bash", "PowerShell", "Monitor"];
/** A model words these anew at each try, which would make an approved call a different one. They reach no program. */
const SHELL_REMARKS = ["description", "timeout"];

/** The arguments that are judged, and approved. `cwd` is Claude Code's own, and an argument of that name gives way. */
export function judgedArguments(input: JsonObject, { tool, cwd }: HookContext): JsonObject {
  const dropped = SHELLS.includes(tool) ? SHELL_REMARKS : [];
  const entries = Object.entries(input)
    .filter(([key]) => !dropped.includes(key))
    .map(([key, value]) => [/^(?:tool_)*cwd$/.test(key) ? `tool_${key}` : key, value] as const);
  return { ...Object.fromEntries(entries), cwd };
}
