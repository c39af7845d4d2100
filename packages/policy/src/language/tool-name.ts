/** Parses tool names, which agents and gateways prefix with a server's name in many ways. */

export const MCP_PREFIX = "mcp__";

export interface ToolName {
  /** What globs are tried on, lower-cased: the whole name and, for `mcp__server__tool`, the tool alone. */
  readonly spellings: readonly string[];
  /** Lower-cased names that match only a glob with no wildcard, whatever their hyphens and underscores. */
  readonly plainNames?: readonly string[];
  readonly server?: string;
}

export function parseToolName(tool: string): ToolName {
  const name = tool.toLowerCase();
  const serverEnd = name.startsWith(MCP_PREFIX) ? name.indexOf("__", MCP_PREFIX.length + 1) : -1;
  if (serverEnd < 0 || serverEnd + 2 === name.length) return { spellings: [name] };
  return { spellings: [name, name.slice(serverEnd + 2)], server: name.slice(MCP_PREFIX.length, serverEnd) };
}

/** The gateway judges these methods as tools of that name. They are reads, whatever an app's `source_tools` say. */
export const MCP_READS: readonly string[] = ["resources/read", "prompts/get"];

/** This method lists the names of a server's data, so it counts as a read in the same way as a tool. */
export const MCP_RESOURCE_LIST = "resources/list";

/**
 * The methods by which any client asks a server to describe itself. The gateway records each as an output of that name.
 */
export const MCP_DESCRIPTIONS: readonly string[] = [
  "server/instructions",
  "tools/list",
  "prompts/list",
  "resources/templates/list",
  MCP_RESOURCE_LIST,
];

const MCP_METHODS = [...MCP_READS, ...MCP_DESCRIPTIONS, "resources/subscribe", "completion/complete"];

/** One way to read a name as a server's and a tool's. Both are lower-cased. */
export interface Split {
  readonly server: string;
  readonly tool: string;
  /**
   * - `explicit`: two underscores divide them, which ordinary names do not have.
   * - `clear`: the divider is not what joins the tool's own words, or the first part calls itself MCP.
   * - `possible`: only a hyphen or an underscore divides them, but the tool's name is too long to be there by chance.
   * - `unlikely`: one last word, as in `web_fetch`.
   */
  readonly evidence: "explicit" | "clear" | "possible" | "unlikely";
}

/** The most dividers that are tried in one name. */
const SPLITS_MAX = 16;

/** Lists every way to divide a name into a server and a tool, with the longest tool name first. */
export function splitsOf(name: string): Split[] {
  if (MCP_METHODS.includes(name.toLowerCase())) return [];
  const [, server = "", bare = name] = /^mcp__(.+?)__(.+)$/is.exec(name) ?? [];
  // Some agents change a name's hyphens into underscores, and some gateways do the reverse.
  const splits: Split[] = [{ server: server.toLowerCase(), tool: bare.toLowerCase(), evidence: "possible" }];
  for (const { 0: divider, index } of bare.matchAll(/[-_./:]+/g)) {
    const [before, after] = [bare.slice(0, index).toLowerCase(), bare.slice(index + divider.length)];
    if (before === "" || after === "") continue;
    splits.push({ server: before, tool: after.toLowerCase(), evidence: evidenceOf(before, divider, after) });
    if (splits.length > SPLITS_MAX) break;
  }
  return splits;
}

function evidenceOf(server: string, divider: string, tool: string): Split["evidence"] {
  if (divider.includes("__")) return "explicit";
  const hasOtherJoint = /_|[a-z][A-Z]/.test(tool);
  const saysMcp = wordsOf(server).includes("mcp") && !serverKey(server).includes(" ");
  if (/[./:]/.test(divider) || (divider === "-" && hasOtherJoint) || saysMcp) return "clear";
  const isNamedAfterServer = wordsOf(server).at(-1) === tool.toLowerCase();
  return hasOtherJoint || tool.includes("-") || isNamedAfterServer ? "possible" : "unlikely";
}

function wordsOf(name: string): string[] {
  return name.toLowerCase().match(/[^-_./: ]+/g) ?? [];
}

/** Normalises a server's name, so that `github`, `mcp_github` and `GitHub-MCP-Server` are equal. */
export function serverKey(server: string): string {
  return wordsOf(server)
    .filter((word) => word !== "mcp" && word !== "server")
    .join(" ");
}

/** Extends a name so that it also matches as the tool of each split. */
export function withSplits(name: ToolName, splits: readonly Split[]): ToolName {
  if (splits.length === 0) return name;
  const clear = splits.filter(({ evidence }) => evidence === "explicit" || evidence === "clear");
  return {
    ...name,
    spellings: [...name.spellings, ...clear.map(({ tool }) => tool)],
    plainNames: [...(name.plainNames ?? []), ...splits.map(({ tool }) => tool)],
  };
}
