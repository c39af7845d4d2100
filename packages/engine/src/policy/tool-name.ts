export const MCP_PREFIX = "mcp__";

export interface ToolName {
  /** What globs are tried on, lower-cased: the whole name and, for `mcp__server__tool`, the tool alone. */
  readonly spellings: readonly string[];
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
