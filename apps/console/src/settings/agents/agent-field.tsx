/** The form fields that select a registered agent, and that take a new agent's id. */

import type { ComponentProps } from "react";
import { SelectField, TextField } from "../../ui/fields.tsx";
import { useAgents } from "./registry.ts";

type AgentFieldProps = Omit<ComponentProps<typeof SelectField>, "options" | "value"> & {
  /** The label of the option that selects no agent. */
  readonly blank: string;
  /** The selected agent. It is offered even if it is no longer registered. */
  readonly value?: string;
};

export function AgentField({ blank, ...field }: AgentFieldProps) {
  const { data: agents = [], error, refetch } = useAgents();
  const ids = [...agents.map(({ agent_id }) => agent_id), ...(field.value ? [field.value] : [])];
  // JavaScript puts numeric keys first, so without the default value an id made of digits would be preselected.
  const options = { "": blank, ...Object.fromEntries(ids.map((id) => [id, id])) };
  return (
    <SelectField
      options={options}
      defaultValue={field.value === undefined ? "" : undefined}
      {...field}
      {...(error && { hint: "The agents could not be loaded.", onFocus: () => refetch() })}
    />
  );
}

export function AgentIdField(props: ComponentProps<"input">) {
  return <TextField label="Agent id" name="id" hint="Letters, digits and _ . -" isCode required {...props} />;
}
