/** The operator's list of the hosts that a tenant's URLs may name: `HEADGATE_ALLOWED_HOSTS`. */

import { z } from "zod";
import { canonicalHost, isLinkLocal } from "./link-local.ts";

/** One entry of the list. */
export const hostPattern = z
  .string()
  .toLowerCase()
  .regex(/^(\*|((\*\.)?[a-z0-9_.-]+|\[[0-9a-f:]+\])(:\d+)?)$/, "must be a host, host:port, *.domain or *");

/** The end of the message that refuses a link-local address. */
export const LINK_LOCAL_NOT_NAMED =
  "a link-local or cloud metadata address, which the server's HEADGATE_ALLOWED_HOSTS does not name";

/**
 * Whether the list allows a URL. A tenant's URL is called from inside the operator's network, so the operator decides.
 */
export function isAllowedHost(patterns: readonly string[], url: URL): boolean {
  if (isLinkLocal(url.hostname)) return namesHost(patterns, url.hostname, url);
  // A URL keeps the capitals of its host unless its scheme is the web's.
  const places = placesOf(url.hostname.toLowerCase(), url);
  return patterns.some((pattern) =>
    places.some((place) => (pattern.startsWith("*") ? place.endsWith(pattern.slice(1)) : place === pattern)),
  );
}

/** Says why a URL is not allowed, as the rest of a sentence that begins with its host. */
export function whyNotAllowed({ hostname }: URL): string {
  return isLinkLocal(hostname) ? `is ${LINK_LOCAL_NOT_NAMED}` : "is not in the server's HEADGATE_ALLOWED_HOSTS";
}

/** Whether a pattern names this very host, alone or with the URL's port. A wildcard names none. */
export function namesHost(patterns: readonly string[], host: string, url: URL): boolean {
  return placesOf(canonicalHost(host), url).some((place) => patterns.includes(place));
}

function placesOf(host: string, { protocol, port }: URL): string[] {
  return [host, `${host}:${port || (protocol === "https:" ? 443 : 80)}`];
}
