import createClient from "openapi-fetch";
import { ApiError, errorOf } from "./errors.ts";
import type { components, paths } from "./openapi.d.ts";

export type Schemas = components["schemas"];

/** What a route answers with 200. */
export type Answer<Path extends keyof paths, Method extends keyof paths[Path] = "get"> = paths[Path][Method] extends {
  responses: { 200: { content: { "application/json": infer Body } } };
}
  ? Body
  : never;

/** With no slash at its end. */
export const SERVER_URL = new URL(".", location.href).href.slice(0, -1);

export const api = createClient<paths>({ baseUrl: SERVER_URL });

let csrfToken = "";

export function setCsrfToken(token: string): void {
  csrfToken = token;
}

api.use({
  onRequest({ request, params }) {
    // A browser would take it for a step in the path, however it is encoded, and ask another route.
    const dots = Object.values(params.path ?? {}).find((value) => value === "." || value === "..");
    if (dots) throw new ApiError(400, `A browser cannot ask about the id '${dots}'.`);
    if (request.method !== "GET") request.headers.set("x-csrf-token", csrfToken);
  },
});

/** The answer's body, or else an ApiError. */
export async function ask<Body>(asking: Promise<{ data?: Body; error?: unknown; response: Response }>): Promise<Body> {
  const { data, error, response } = await asking.catch((cause) => {
    throw cause instanceof TypeError ? new ApiError(0, "Headgate cannot be reached.") : cause;
  });
  if (data === undefined) throw errorOf(response.status, error);
  return data;
}
