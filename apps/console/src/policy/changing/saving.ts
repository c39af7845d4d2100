import { api, ask } from "../../api/client.ts";
import { announce } from "../../ui/toasts.tsx";
import { FLOW, type Policy } from "../queries.ts";

export function announceSaved({ version, note }: { readonly version: number; readonly note: string }): void {
  announce(`Version ${version}. ${note}`);
}

export async function savePolicy(policy: Policy, if_version: number): Promise<void> {
  announceSaved(await ask(api.PUT(`${FLOW}/policy`, { params: { query: { if_version } }, body: policy })));
}
