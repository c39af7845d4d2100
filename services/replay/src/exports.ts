import type { QueryOf, ReplyBody } from "@headgate/schemas";
import { engage } from "./engagement.ts";
import type { Desk } from "./parts.ts";

/** Each page stands alone, so an export outlasts a restart of this service. */
export async function exportPage(desk: Desk, tenant: string, query: QueryOf<"ExportHistory">): Promise<ReplyBody> {
  const { analyst, end } = engage(desk, "shared", tenant);
  const { gzipped, next } = await analyst.exportPage(query, desk.follower.offset).finally(end);
  return { kind: "HistoryFound", lines: desk.sealer.seal(tenant, Buffer.from(gzipped)), next };
}
