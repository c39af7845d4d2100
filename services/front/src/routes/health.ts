import { z } from "zod";
import type { Front } from "../parts.ts";
import { Refusal } from "../refusal.ts";
import { type Api, answers } from "./shapes.ts";

export function healthRoutes(api: Api, { stream, metrics }: Front, started: Promise<unknown>): void {
  const config = { access: "public" } as const;
  const response = answers(z.object({ status: z.string() }));

  api.get(
    "/healthz",
    { schema: { summary: "Whether this process serves", security: [], response }, config },
    async () => ({ status: "ok" }),
  );

  api.get(
    "/readyz",
    { schema: { summary: "Whether a call can be decided", security: [], response }, config },
    async () => {
      if (!(await stream.isDeciding())) throw new Refusal(503, "Not every partition is being decided");
      await started;
      return { status: "ready" };
    },
  );

  api.get("/metrics", { schema: { summary: "Prometheus metrics", security: [] }, config }, async (_request, reply) => {
    reply.type(metrics.registry.contentType);
    return metrics.registry.metrics();
  });

  api.get("/openapi.json", { schema: { hide: true }, config }, async () => api.swagger());
}
