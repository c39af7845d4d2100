/** What an upstream is: an MCP server behind one of the gateway's routes. The API and the operator's file share these. */
import { z } from "zod";
import { gatewayLimits } from "../limits.ts";

export const routeName = z.string().regex(/^[A-Za-z0-9][\w.-]{0,127}$/, "must be 1 to 128 letters, digits or _ . -");

export const upstreamUrl = z
  .url({ protocol: /^https?$/, abort: true, error: "must be an http:// or https:// URL" })
  .max(2048)
  .refine(
    (url) => new URL(url).username + new URL(url).password === "",
    "must hold no user name or password: send those in a header",
  );

/** The transport sets these itself. */
const OWN_HEADERS = /^(host|connection|keep-alive|upgrade|expect|transfer-encoding|content-.*|mcp-.*)$/i;

export const upstreamHeaders = z
  .record(z.string(), z.string().regex(/^[\x20-\x7e]{0,8192}$/, "must be up to 8,192 printable ASCII characters"))
  .superRefine((headers, context) => {
    const names = Object.keys(headers);
    if (names.length > gatewayLimits.headersMax)
      return context.addIssue(`more than ${gatewayLimits.headersMax} headers`);
    for (const name of names.filter((each) => !/^[\w!#$%&'*+.^`|~-]{1,128}$/.test(each) || OWN_HEADERS.test(each))) {
      context.addIssue({ code: "custom", path: [name], message: "is not a header that can be set" });
    }
  });

export const timeoutSeconds = z.int().min(1).max(gatewayLimits.timeoutSecondsMax);

export type Address = { readonly url: string; readonly headers: Readonly<Record<string, string>> };

export type Program = {
  readonly command: string;
  readonly args: string[];
  readonly env: Record<string, string>;
  readonly cwd: string;
};

export type Upstream = {
  readonly route: string;
  readonly timeoutSeconds: number;
  /** Whether a client's roots are passed on. */
  readonly takesRoots: boolean;
  /** Where a tenant's upstream may lead. The operator's own may lead anywhere, and have none. */
  readonly allowedHosts?: readonly string[];
} & (({ readonly transport: "http" | "sse" } & Address) | ({ readonly transport: "stdio" } & Program));

/** One from the operator's file. No API call can make or change it. */
export type OperatorUpstream = Upstream & { readonly tenants: readonly string[] };
