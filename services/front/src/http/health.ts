/** The routes for whoever runs the server: liveness, readiness, metrics and the OpenAPI document. */

import { prometheusContentType } from "prom-client";
import { z } from "zod";
import type { Front } from "../front.ts";
import { Refusal } from "../refusal.ts";
import { type Api, responses } from "./schemas.ts";

// An outage fails the plain probe on every front at once. A load balancer would then leave none to give degraded
// answers.
const readiness = z.object({
  degraded: z
    .literal("ok")
    .optional()
    .describe("With `ok`, a server is ready even if it can give only degraded verdicts."),
});

export function healthRoutes(api: Api, { stream, scrape }: Front, started: Promise<unknown>): void {
  const config = { access: "public" } as const;
  const response = responses(z.object({ status: z.string() }));

  api.get("/healthz", { schema: { summary: "Check that the process is up.", response }, config }, async () => ({
    status: "ok",
  }));

  const summary = "Check that the server can decide calls.";
  api.get("/readyz", { schema: { summary, querystring: readiness, response }, config }, async ({ query }) => {
    if (api.isDraining) throw new Refusal(503, "This front is stopping");
    const canAnswer = query.degraded === "ok" || (await stream.isDeciding());
    if (!canAnswer) throw new Refusal(503, "Not every partition is being decided");
    await started;
    return { status: "ready" };
  });

  api.get("/metrics", { schema: { summary: "Get Prometheus metrics." }, config }, async (_request, reply) => {
    reply.type(prometheusContentType);
    return scrape();
  });

  api.get("/openapi.json", { schema: { summary: "Get this document." }, config }, async () => api.swagger());
}
