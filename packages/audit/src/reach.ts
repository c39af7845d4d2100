import { isAllowedHost, whyNotAllowed } from "@headgate/common/allowed-hosts";
import { addressesOf, type SinkSettings } from "./settings.ts";

/** Where the operator lets a tenant aim this server. `sinkFiles` gives each name's path. */
export type Reach = { readonly allowedHosts: readonly string[]; readonly sinkFiles: ReadonlyMap<string, string> };

/** Null if the sink stays within reach. It is asked on saving and again on sending, as the operator may narrow it. */
export function overreach(settings: SinkSettings, reach: Reach): { field: string; reason: string } | null {
  if (settings.type === "file" && !reach.sinkFiles.has(settings.file))
    return { field: "file", reason: "it is not a name in the server's HEADGATE_SINK_FILES" };
  const stray = addressesOf(settings).find(([, url]) => !isAllowedHost(reach.allowedHosts, url));
  return stray ? { field: stray[0], reason: `its host ${whyNotAllowed(stray[1])}` } : null;
}
