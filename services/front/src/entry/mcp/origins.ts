import type { IncomingHttpHeaders } from "node:http";
import { Refusal } from "../../refusal.ts";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

/** A page that rebinds its own name to this address has a matching Host too, so only a loopback name counts as ours. */
export function refuseForeignOrigin({ origin, host }: IncomingHttpHeaders, allowed: readonly string[]): void {
  if (origin === undefined || allowed.includes(origin)) return;
  const url = URL.parse(origin);
  if (url && url.host === host && LOOPBACK.includes(url.hostname)) return;
  throw new Refusal(403, "This Origin may not use the gateway. HEADGATE_GATEWAY_ORIGINS lists those that may.");
}
