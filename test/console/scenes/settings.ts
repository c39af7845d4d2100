import { vi } from "vitest";
import { KEYS, REGISTRY, SINKS, UPSTREAMS } from "../../e2e/support/http.ts";
import { startReceivers } from "../../e2e/support/receivers.ts";
import { button, press } from "../support/browser.ts";
import { startProvider } from "../support/provider.ts";

const PROVIDER = "/v1/tenant/me/sign-in-provider";

/** What would show in the other scenes is taken away again. */
export async function fill(admin) {
  const [receivers, provider] = await Promise.all([startReceivers(), startProvider(`${admin.url}/`)]);
  await admin.register("billing-agent", {
    name: "Billing assistant",
    description: "Answers questions about invoices",
    tools: ["crm_get*", "crm_list*", "mail_send", "payroll_read", "wiki_*", "calendar_list"],
    role_permissions: { finance: ["*"], support: ["crm_get*", "wiki_*"] },
  });
  await admin.register("old-importer", { tools: ["drive_*"], status: "disabled" });
  await admin.issueKey("runtime", { name: "Support desk", agent_id: "support-agent" });
  await admin.issueKey("approver", { name: "dana@acme.example" });
  await admin.ok("DELETE", `${KEYS}/${(await admin.issueKey("harness", { name: "Old scheduler" })).key_id}`);
  const crm = { url: `http://${receivers.host}/mcp?token=secret`, headers: { Authorization: "Bearer secret" } };
  await admin.ok("PUT", `${UPSTREAMS}/crm`, crm);
  await admin.ok("PUT", PROVIDER, provider.settings);

  const refusing = receivers.add(() => [422, "unknown field 'sources'"]);
  const cluster = { type: "opensearch", url: `http://${receivers.host}`, username: "headgate", password: "secret" };
  const sinks = {
    archive: { settings: receivers.add().settings },
    "on-call": { settings: receivers.add(() => [503, "down for maintenance"]).settings },
    search: { settings: cluster, enabled: false },
    soar: {
      settings: refusing.settings,
      filter: { kinds: ["call"], actions: ["block"], tools: ["mail_*", "github_*"] },
    },
  };
  for (const [id, sink] of Object.entries(sinks)) await admin.ok("PUT", `${SINKS}/${id}`, sink);
  for (const tool_name of ["mail_send", "github_create_repo"])
    await admin.check("import-7", { agent_key: "old-importer", tool_name });
  await vi.waitUntil(async () => (await admin.ok("GET", `${SINKS}/soar/dead-letters`)).total === 2, 20_000);

  return async () => {
    const agents = ["billing-agent", "old-importer"].map((id) => `${REGISTRY}/${id}`);
    for (const path of [PROVIDER, ...agents, ...Object.keys(sinks).map((id) => `${SINKS}/${id}`)])
      await admin.ok("DELETE", path);
    await Promise.all([receivers.close(), provider.close()]);
  };
}

/** A part of the settings in the full tenant, after these buttons are pressed. */
function after(name: string, part: string, ...buttons: (string | RegExp)[]) {
  return {
    name: `settings-${name}`,
    place: () => `/settings/${part}`,
    states: ["full"],
    async prepare(page) {
      for (const label of buttons) await press(button(page, label));
    },
  };
}

export const scenes = [
  ...["agents", "keys", "upstreams", "sinks", "sign-in"].map((part) => ({
    name: `settings-${part}`,
    place: () => `/settings/${part}`,
  })),
  { name: "settings-sink", place: () => "/settings/sinks/soar" },
  after("agent-edit", "agents", "Edit billing-agent"),
  after("key-issue", "keys", "Issue a key"),
  after("key-revoke", "keys", "Revoke Support desk"),
  after("upstream-edit", "upstreams", "Edit crm"),
  after("sink-down", "sinks/on-call"),
  after("sink-edit", "sinks/search", "Edit the destination"),
  after("sink-filter", "sinks/soar", "Edit the filter"),
  after("sink-add", "sinks", "Add a sink"),
  { name: "settings-provider-offered", isSignedOut: true, place: () => "/?tenant=acme", states: ["full"] },
];
