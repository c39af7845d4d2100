/** The Agents tab of the settings, which lists and manages the registered agents. */

import { useMutation } from "@tanstack/react-query";
import { Bot, Pause, Pencil, Play } from "lucide-react";
import { api } from "../../api/client.ts";
import { Badge } from "../../ui/badge.tsx";
import { Button, iconOnly } from "../../ui/button.tsx";
import { AddButton, DialogButton } from "../../ui/dialog.tsx";
import { Empty, Failure } from "../../ui/states.tsx";
import type { Column } from "../../ui/table.tsx";
import { Name } from "../../ui/text.tsx";
import { refreshAndAnnounce } from "../forms.ts";
import { DeleteButton, Listing, Names, SecondLine } from "../listing.tsx";
import { AgentDialog } from "./agent-dialog.tsx";
import { AGENT, type Agent, useAgents } from "./registry.ts";

const STATUSES = { active: "Active", inactive: "Inactive", disabled: "Disabled" };

const COLUMNS: Column<Agent>[] = [
  {
    title: "Agent",
    cell: ({ agent_id, name }) => (
      <>
        <Name text={agent_id} isCode />
        <SecondLine>{name !== agent_id && <Name text={name} />}</SecondLine>
      </>
    ),
  },
  {
    title: "Status",
    cell: ({ status }) => <Badge tone={status === "active" ? "good" : "plain"}>{STATUSES[status]}</Badge>,
  },
  { title: "Tools", isMinor: true, cell: ({ tools }) => <Names of={tools} /> },
  { title: "Roles", isMinor: true, cell: ({ role_permissions }) => <Names of={Object.keys(role_permissions)} /> },
];

async function toggle({ agent_id, status }: Agent): Promise<void> {
  const isActive = status === "active";
  await api.PUT(AGENT, { params: { path: { agent_id } }, body: { status: isActive ? "disabled" : "active" } });
  await refreshAndAnnounce(`The agent is ${isActive ? "disabled" : "enabled"}`);
}

const remove = ({ agent_id }: Agent) => api.DELETE(AGENT, { params: { path: { agent_id } } });

export function AgentsTab() {
  const toggling = useMutation({ mutationFn: toggle });
  const actionsOf = (agent: Agent) => (
    <>
      <Button
        {...(agent.status === "active"
          ? iconOnly(Pause, "Disable", agent.agent_id)
          : iconOnly(Play, "Enable", agent.agent_id))}
        isBusy={toggling.isPending && toggling.variables.agent_id === agent.agent_id}
        onClick={() => toggling.mutate(agent)}
      />
      <DialogButton
        {...iconOnly(Pencil, "Edit", agent.agent_id)}
        dialog={(closable) => <AgentDialog agent={agent} {...closable} />}
      />
      <DeleteButton noun="agent" name={agent.agent_id} onDelete={() => remove(agent)}>
        Its calls are blocked from now on, and its decisions are kept. Its keys are not revoked: they work again if an
        agent is registered with this id.
      </DeleteButton>
    </>
  );
  return (
    <>
      <Failure error={toggling.error} />
      <Listing
        title="Agents"
        lead="A call is blocked unless its agent is registered, is active and holds the tool."
        action={<AddButton label="Register an agent" dialog={(closable) => <AgentDialog {...closable} />} />}
        query={useAgents()}
        columns={[...COLUMNS, { title: "Actions", kind: "actions", cell: actionsOf }]}
        keyOf={({ agent_id }) => agent_id}
      >
        <Empty icon={Bot} title="No agents yet">
          Register each agent with the tools that it may call, then issue it a key.
        </Empty>
      </Listing>
    </>
  );
}
