/** The dialog that issues a mandate. */

import { Link, useNavigate } from "react-router";
import { api } from "../api/client.ts";
import { AgentField } from "../settings/agents/agent-field.tsx";
import { useAgents } from "../settings/agents/registry.ts";
import { urls } from "../shell/urls.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { FieldRows, readRows } from "../ui/field-rows.tsx";
import { readText, TextField } from "../ui/fields.tsx";
import { Notice } from "../ui/states.tsx";
import { announce } from "../ui/toasts.tsx";
import { LifetimeField, readLifetimeSeconds } from "./lifetime-field.tsx";
import type { Permission } from "./queries.ts";

type List = "permission" | "budget";

function PermissionFields({ list }: { readonly list: List }) {
  const tool = list === "permission" ? { required: true, placeholder: "crm_*" } : { placeholder: "any" };
  return (
    <>
      <TextField label="Tool" name={`${list}.tool`} isCode {...tool} />
      <TextField label="Route" name={`${list}.route`} isCode placeholder="any" />
      <TextField label="Action" name={`${list}.action`} isCode placeholder="any" />
      <TextField label="Resource kind" name={`${list}.resourceKind`} isCode placeholder="any" />
    </>
  );
}

function readPermission(row: (name: string) => string, list: List): Permission {
  const part = (name: keyof Permission) => row(`${list}.${name}`);
  return {
    // A permission's blank tool stays empty so that the server refuses it. A `*` would permit every tool.
    tool: part("tool") || (list === "budget" ? "*" : ""),
    route: part("route") || "*",
    action: part("action") || "*",
    resourceKind: part("resourceKind") || "*",
  };
}

export function IssueDialog({ onClose }: { readonly onClose: () => void }) {
  const navigate = useNavigate();
  const agents = useAgents().data;
  async function issue(form: FormData): Promise<void> {
    const version = readText(form, "version");
    const body = {
      agentId: readText(form, "agent"),
      purposeId: readText(form, "purpose"),
      permissions: readRows(form, "permission.tool").map((row) => readPermission(row, "permission")),
      budgets: readRows(form, "calls").map((row) => ({
        ...readPermission(row, "budget"),
        maxCalls: Number(row("calls")),
      })),
      ownerPrincipal: readText(form, "owner") || null,
      userRole: readText(form, "role") || null,
      policyVersion: version ? Number(version) : null,
      ttlSeconds: readLifetimeSeconds(form),
    };
    const { mandate } = await api.POST("/api/mandates", { body });
    announce("The mandate is issued");
    await navigate(urls.mandate(mandate.mandateId));
  }
  return (
    <FormDialog title="Issue a mandate" submitLabel="Issue" isWide onSubmit={issue} onClose={onClose}>
      {agents?.length === 0 && (
        <Notice>
          A mandate is for a registered agent, and there is none.{" "}
          <Link to={urls.settings("agents")}>Register one first.</Link>
        </Notice>
      )}
      <div className="columns">
        <AgentField label="Agent" name="agent" blank="Choose an agent" required />
        <TextField label="Purpose" name="purpose" placeholder="morning-brief" required />
      </div>
      <FieldRows
        legend="Permissions"
        noun="permission"
        hint="What its runs may call. Each part is a name, or a prefix and *."
        initial={[null]}
      >
        {() => <PermissionFields list="permission" />}
      </FieldRows>
      <FieldRows legend="Budgets" noun="budget" hint="How many calls all its runs may make together." initial={[]}>
        {() => (
          <>
            <TextField label="Calls" name="calls" type="number" min={0} required />
            <PermissionFields list="budget" />
          </>
        )}
      </FieldRows>
      <div className="columns">
        <LifetimeField amount={1} unitSeconds={86_400} hint="30 days at most." />
        <TextField
          label="Policy version"
          name="version"
          type="number"
          min={1}
          placeholder="The one in force"
          hint="Its rules hold beside those of any later policy."
        />
        <TextField label="Acts for" name="owner" hint="Optional. The user on whose behalf it works." />
        <TextField label="User's role" name="role" hint="Needed if the agent has roles." />
      </div>
    </FormDialog>
  );
}
