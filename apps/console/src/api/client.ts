/** The typed client of Headgate's HTTP API. Its types are generated from the front's OpenAPI document. */

import createClient from "openapi-fetch";
import { ApiError, toApiError } from "./errors.ts";
import type { components, paths } from "./openapi.d.ts";

export type Schemas = components["schemas"];

/** The JSON body that a route returns with status 200. */
export type ResponseBody<
  Path extends keyof paths,
  Method extends keyof paths[Path] = "get",
> = paths[Path][Method] extends {
  responses: { 200: { content: { "application/json": infer Body } } };
}
  ? Body
  : never;

/** The base URL of the server that served this page, without a trailing slash. */
export const SERVER_URL = new URL(".", location.href).href.slice(0, -1);

const client = createClient<paths>({ baseUrl: SERVER_URL });

let csrfToken = "";

/** Sets the token that is sent with every request other than a GET. */
export function setCsrfToken(token: string): void {
  csrfToken = token;
}

client.use({
  onRequest({ request, params }) {
    // A browser resolves "." and ".." in a path however they are encoded, so the request would reach another route.
    const dots = Object.values(params.path ?? {}).find((value) => value === "." || value === "..");
    if (dots) throw new ApiError(400, `A browser cannot ask about the id '${dots}'.`);
    if (request.method !== "GET") request.headers.set("x-csrf-token", csrfToken);
  },
});

type Result<Body> = { data?: Body; error?: unknown; response: Response };

/** Waits for a request and returns its body. Throws an ApiError if the server refuses or cannot be reached. */
export async function unwrap<Body>(pending: Promise<Result<Body>>): Promise<Body> {
  const { data, error, response } = await pending.catch((cause) => {
    throw cause instanceof TypeError ? new ApiError(0, "Headgate cannot be reached.") : cause;
  });
  if (data === undefined) throw toApiError(response.status, error);
  return data;
}

function unwrapping<Url, Init extends unknown[], Body>(send: (url: Url, ...init: Init) => Promise<Result<Body>>) {
  return (url: Url, ...init: Init) => unwrap(send(url, ...init));
}

/** The API's methods. Each returns the response's body, or throws an ApiError. */
export const api = {
  GET: unwrapping(client.GET),
  POST: unwrapping(client.POST),
  PUT: unwrapping(client.PUT),
  PATCH: unwrapping(client.PATCH),
  DELETE: unwrapping(client.DELETE),
};
