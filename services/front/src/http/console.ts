/** Serves the console's page and its assets. The console gets everything else from the public API. */
import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import fastifyStatic from "@fastify/static";
import { z } from "zod";
import type { Front } from "../front.ts";
import { Refusal } from "../refusal.ts";
import type { Api } from "./schemas.ts";

/**
 * The build leaves this mark in the page, for a nonce to replace. The policy editor needs that for the styles that it
 * adds at run time. No script has a nonce.
 */
const NONCE_MARK = "STYLE_NONCE";

const HEADERS = {
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cross-origin-resource-policy": "same-origin",
};

function contentPolicy(nonce: string): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self'",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join("; ");
}

export async function consoleRoutes(api: Api, { settings: { consoleDir } }: Front): Promise<void> {
  await api.register(fastifyStatic, { serve: false, preCompressed: true, immutable: true, maxAge: "365d" });
  const config = { access: "public" } as const;

  api.get("/", { schema: { hide: true }, config }, async (_request, reply) => {
    const nonce = randomBytes(16).toString("base64");
    const page = await readFile(join(consoleDir, "index.html"), "utf8");
    reply.type("text/html; charset=utf-8").headers({
      ...HEADERS,
      "content-security-policy": contentPolicy(nonce),
      "cross-origin-opener-policy": "same-origin",
      "cache-control": "no-store",
    });
    return page.replaceAll(NONCE_MARK, nonce);
  });

  const params = z.object({ file: z.string().regex(/^\w[\w.-]{0,127}$/, "is not the name of a file of the console") });
  api.get("/assets/:file", { schema: { hide: true, params }, config }, ({ params }, reply) =>
    // The plugin picks a compressed copy, and does not tell a shared cache so.
    reply.headers({ ...HEADERS, vary: "accept-encoding" }).sendFile(params.file, join(consoleDir, "assets")),
  );
  // Only a missing asset comes this far: a path with no route is refused before its body is read.
  api.setNotFoundHandler(() => {
    throw new Refusal(404, "The console has no such file. Reload the page.");
  });
}
