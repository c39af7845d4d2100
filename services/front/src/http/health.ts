/** The routes for whoever runs the server: liveness, readiness, metrics and the OpenAPI document. */

import { prometheusContentType } from "prom-client";
import { z } from "zod";
import type { Front } from "../front.ts";
import { Refusal } from "../refusal.ts";
import { type Api, responses, spec } from "./schemas.ts";

// An outage fails the plain probe on every front at once. A load balancer would then leave none to give degraded
// answers.
const readiness = z.object({
  degraded: z
    .literal("ok")
    .optional()
    .describe("With `ok`, a server is ready even if it can give only degraded verdicts."),
});

export function healthRoutes(api: Api, { stream, scrape }: Front, started: Promise<unknown>): void {
  const response = responses(z.object({ status: z.string() }));

  api.get("/healthz", spec("Check that the process is up.", "public", { response }), async () => ({
    status: "ok",
  }));

  const readySpec = spec("Check that the server can decide calls.", "public", { querystring: readiness, response });
  api.get("/readyz", readySpec, async ({ query }) => {
    if (api.isDraining) throw new Refusal(503, "This front is stopping");
    const canAnswer = query.degraded === "ok" || (await stream.isDeciding());
    if (!canAnswer) throw new Refusal(503, "Not every partition is being decided");
    await started;
    return { status: "ready" };
  });

  api.get("/metrics", spec("Get Prometheus metrics.", "public", {}), async (_request, reply) => {
    reply.type(prometheusContentType);
    return scrape();
  });

  api.get("/openapi.json", spec("Get this document.", "public", {}), async () => api.swagger());
}
