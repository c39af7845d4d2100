import { z } from "zod";

export const hostPattern = z
  .string()
  .toLowerCase()
  .regex(/^(\*|((\*\.)?[a-z0-9_.-]+|\[[0-9a-f:]+\])(:\d+)?)$/, "must be a host, host:port, *.domain or *");

/** A tenant's URL is called from inside the operator's network, so the operator says where it may lead. */
export function isAllowedHost(patterns: readonly string[], { protocol, hostname: written, port }: URL): boolean {
  // A URL keeps the capitals of its host unless its scheme is the web's.
  const hostname = written.toLowerCase();
  const places = [hostname, `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`];
  return patterns.some((pattern) =>
    places.some((place) => (pattern.startsWith("*") ? place.endsWith(pattern.slice(1)) : place === pattern)),
  );
}
