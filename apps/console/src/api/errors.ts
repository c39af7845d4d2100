/** The error that a failed API request throws, and how it is read from a response. */

export class ApiError extends Error {
  /** The HTTP status, or 0 if there was no response. */
  readonly status: number;
  /** One line for each problem that the server found in the request. */
  readonly faults: readonly string[];

  constructor(status: number, message: string, faults: readonly string[] = []) {
    super(message);
    this.status = status;
    this.faults = faults;
  }
}

type Problem = { readonly loc: readonly (string | number)[]; readonly msg: string };
type Detail = string | Problem[] | { readonly message?: string; readonly errors?: string[] };

function hasDetail(body: unknown): body is { detail: Detail } {
  return typeof body === "object" && body !== null && "detail" in body;
}

/** Reads an error response. The API uses three shapes of error body, and a proxy may send anything. */
export function toApiError(status: number, body: unknown): ApiError {
  const detail = hasDetail(body) ? body.detail : {};
  if (typeof detail === "string") return new ApiError(status, detail);
  if (!Array.isArray(detail))
    return new ApiError(status, detail.message ?? `The server answered with status ${status}.`, detail.errors);
  const faults = detail.map(({ loc: [, ...field], msg }) => (field.length > 0 ? `${field.join(".")}: ${msg}` : msg));
  return new ApiError(status, "Headgate could not accept this.", faults);
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status;
}
