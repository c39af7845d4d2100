/** The dialog that registers or edits an agent. */

import { api } from "../../api/client.ts";
import type { Closable } from "../../ui/dialog.tsx";
import { FormDialog } from "../../ui/dialog.tsx";
import { FieldRows, readRows } from "../../ui/field-rows.tsx";
import { readList, readText, TextArea, TextField } from "../../ui/fields.tsx";
import { refreshAndAnnounce, toRecord } from "../forms.ts";
import { AgentIdField } from "./agent-field.tsx";
import { AGENT, type Agent } from "./registry.ts";

function readRoles(form: FormData): Record<string, string[]> {
  const roles = readRows(form, "role").map((row) => [row("role"), row("role.tools").match(/[^\s,]+/g) ?? []] as const);
  return toRecord("role", roles);
}

function readPermissions(form: FormData): Agent["agent_permissions"] {
  try {
    return JSON.parse(readText(form, "permissions") || "{}");
  } catch (cause) {
    throw new Error(`The further permissions are not JSON: ${cause instanceof Error ? cause.message : cause}`);
  }
}

/** Edits `agent`, or registers a new agent if none is given. */
export function AgentDialog({ agent, onClose }: Closable & { readonly agent?: Agent }) {
  async function save(form: FormData): Promise<void> {
    const agent_id = readText(form, "id");
    const body = {
      name: readText(form, "name") || agent_id,
      description: readText(form, "description"),
      tools: readList(form, "tools"),
      role_permissions: readRoles(form),
      agent_permissions: readPermissions(form),
    };
    await (agent
      ? api.PUT(AGENT, { params: { path: { agent_id } }, body })
      : api.POST("/v1/agents/registry", { body: { agent_id, ...body } }));
    await refreshAndAnnounce(`The agent is ${agent ? "saved" : "registered"}`);
  }
  const hasPermissions = Object.keys(agent?.agent_permissions ?? {}).length > 0;
  return (
    <FormDialog
      title={agent ? "Edit the agent" : "Register an agent"}
      submitLabel={agent ? "Save agent" : "Register"}
      isWide
      onSubmit={save}
      onClose={onClose}
    >
      <div className="columns">
        <AgentIdField defaultValue={agent?.agent_id} readOnly={agent !== undefined} />
        <TextField label="Name" name="name" defaultValue={agent?.name} hint="Optional." />
      </div>
      <TextArea label="Description" name="description" rows={2} defaultValue={agent?.description} />
      <TextArea
        label="Tools"
        name="tools"
        rows={Math.min(3 + (agent?.tools.length ?? 0), 8)}
        defaultValue={agent?.tools.join("\n")}
        placeholder="crm_*"
        hint="Names or globs, one on each line. With none and no roles, it may use nothing."
        isCode
      />
      <FieldRows
        legend="Roles"
        noun="role"
        hint="Once the agent has a role, each call must name a role that holds the tool. The tools above, if any, still limit it."
        initial={Object.entries(agent?.role_permissions ?? {}).map(([role, tools]) => ({ role, tools }))}
      >
        {(entry) => (
          <>
            <TextField label="Role" name="role" defaultValue={entry?.role} required />
            <TextField
              label="Its tools"
              name="role.tools"
              defaultValue={entry?.tools.join(", ")}
              placeholder="crm_get*, wiki_*"
              isCode
            />
          </>
        )}
      </FieldRows>
      <TextArea
        label="Further permissions"
        name="permissions"
        rows={hasPermissions ? 4 : 1}
        defaultValue={hasPermissions ? JSON.stringify(agent?.agent_permissions, null, 2) : ""}
        hint="Optional. A JSON object that Headgate keeps for your own use, and does not enforce."
        isCode
      />
    </FormDialog>
  );
}
