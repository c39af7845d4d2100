import { prometheusContentType } from "prom-client";
import { z } from "zod";
import type { Front } from "../parts.ts";
import { Refusal } from "../refusal.ts";
import { type Api, answers } from "./shapes.ts";

export function healthRoutes(api: Api, { stream, scrape }: Front, started: Promise<unknown>): void {
  const config = { access: "public" } as const;
  const response = answers(z.object({ status: z.string() }));

  api.get("/healthz", { schema: { summary: "Whether this process serves", response }, config }, async () => ({
    status: "ok",
  }));

  api.get("/readyz", { schema: { summary: "Whether a call can be decided", response }, config }, async () => {
    if (!(await stream.isDeciding())) throw new Refusal(503, "Not every partition is being decided");
    await started;
    return { status: "ready" };
  });

  api.get("/metrics", { schema: { summary: "Prometheus metrics" }, config }, async (_request, reply) => {
    reply.type(prometheusContentType);
    return scrape();
  });

  api.get("/openapi.json", { schema: { summary: "This document" }, config }, async () => api.swagger());
}
