/** The guide that a new tenant sees on the overview: register an agent, save a policy, and make a call. */

import { useMutation } from "@tanstack/react-query";
import { ArrowRight, Check, KeyRound, Send } from "lucide-react";
import { type ReactNode, type Ref, useId, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { Link } from "react-router";
import { api, type ResponseBody, SERVER_URL } from "../api/client.ts";
import { enforcementGap } from "../policy/enforcement-gap.ts";
import { type ActivePolicy, FLOW } from "../policy/queries.ts";
import { AgentIdField } from "../settings/agents/agent-field.tsx";
import { useAgents } from "../settings/agents/registry.ts";
import { refreshAndAnnounce } from "../settings/forms.ts";
import { urls } from "../shell/urls.ts";
import { Badge } from "../ui/badge.tsx";
import { Button, ButtonLink } from "../ui/button.tsx";
import { readList, readText, SelectField, submitTo, TextField } from "../ui/fields.tsx";
import { Card } from "../ui/page.tsx";
import { Failure, Loaded, Notice } from "../ui/states.tsx";
import { Name, pluralize, Snippet } from "../ui/text.tsx";
import { announce } from "../ui/toasts.tsx";
import { buildCurlCommand, CHECK } from "./curl.ts";
import { refreshOverview } from "./queries.ts";
import styles from "./steps.module.css";

type FirstStepsProps = { readonly enforcement: ActivePolicy; readonly hasCalls: boolean; readonly onLeave: () => void };

export function FirstSteps({ enforcement, hasCalls, onLeave }: FirstStepsProps) {
  const { data: agents, error, refetch } = useAgents();
  return (
    <Card title="Three steps to your first decision" isFlush>
      <Loaded query={{ data: agents?.map(({ agent_id }) => agent_id), error, refetch }}>
        {(agentIds) => (
          <ol>
            <AgentStep agentIds={agentIds} />
            <PolicyStep enforcement={enforcement} />
            <CallStep agentIds={agentIds} isDone={hasCalls} />
          </ol>
        )}
      </Loaded>
      {hasCalls && (
        <div className={`row ${styles.end}`}>
          <b role="status">Your first decision is in.</b>
          <Button look="primary" icon={ArrowRight} onClick={onLeave}>
            Show the overview
          </Button>
        </div>
      )}
    </Card>
  );
}

function AgentStep({ agentIds: [first, ...others] }: { readonly agentIds: readonly string[] }) {
  const heading = useRef<HTMLHeadingElement>(null);
  const { mutate, isPending, error } = useMutation({
    mutationFn: (form: FormData) =>
      api.POST("/v1/agents/registry", { body: { agent_id: readText(form, "id"), tools: readList(form, "tools") } }),
    onSuccess() {
      heading.current?.focus();
      return refreshAndAnnounce("The agent is registered.");
    },
  });
  return (
    <Step number={1} title="Register an agent" isDone={first !== undefined} headingRef={heading}>
      {first === undefined ? (
        <form className="stack" onSubmit={submitTo((form) => !isPending && mutate(form))}>
          <p className="quiet">A call is blocked unless its agent is registered and holds the tool.</p>
          <div className={styles.fields}>
            <AgentIdField defaultValue="my-agent" />
            <TextField
              label="Its tools"
              name="tools"
              defaultValue="*"
              hint="Names or globs, with commas"
              isCode
              required
            />
          </div>
          <Failure error={error} />
          <div className="row">
            <Button type="submit" look="primary" isBusy={isPending}>
              Register the agent
            </Button>
          </div>
        </form>
      ) : (
        <p className="quiet">
          <Name text={first} isCode /> {others.length > 0 ? `and ${pluralize(others.length, "other")} are` : "is"}{" "}
          registered. <Link to={urls.settings("agents")}>Manage agents</Link>
        </p>
      )}
    </Step>
  );
}

function PolicyStep({ enforcement }: { readonly enforcement: ActivePolicy }) {
  const { configured, version } = enforcement.saved;
  const heading = useRef<HTMLHeadingElement>(null);
  const { mutate, isPending, error } = useMutation({
    async mutationFn() {
      const { policy } = await api.GET(`${FLOW}/template`);
      // Send the version, because someone else may have saved a policy since this page loaded it.
      return api.PUT(`${FLOW}/policy`, { params: { query: { if_version: version } }, body: policy });
    },
    onSuccess({ note }) {
      heading.current?.focus();
      announce(note);
    },
    onSettled: refreshOverview,
  });
  return (
    <Step number={2} title="Save a policy" isDone={configured} headingRef={heading}>
      {configured ? (
        <p className="quiet">
          Version {version} is saved. {enforcementGap(enforcement)?.reasons.join(" ")}{" "}
          <Link to={urls.policy}>Edit the policy</Link>
        </p>
      ) : (
        <>
          <p className="quiet">
            A policy says which tools are sensitive, and what may not go where. The starter knows common apps, and only
            reports until you set it to enforce.
          </p>
          <div className="row">
            <Button look="primary" isBusy={isPending} onClick={() => mutate()}>
              Save the starter policy
            </Button>
            <ButtonLink to={urls.policy}>Open the editor</ButtonLink>
          </div>
        </>
      )}
      <Failure error={error} />
    </Step>
  );
}

const SESSION = "first-call";
/** This must not be a real tool's name, or the test call would count as a read of that tool. */
const TOOL = "hello_headgate";

function CallStep({ agentIds, isDone }: { readonly agentIds: readonly string[]; readonly isDone: boolean }) {
  const [first] = agentIds;
  return (
    <Step number={3} title="Make a call" isDone={isDone}>
      <p className="quiet">
        Your agent asks Headgate before each tool call, with a runtime key.
        {first === undefined && " Register an agent to try it from here."}
      </p>
      {first !== undefined && <TestCall agentIds={agentIds} first={first} />}
    </Step>
  );
}

function TestCall({ agentIds, first }: { readonly agentIds: readonly string[]; readonly first: string }) {
  const [chosen, setChosen] = useState(first);
  const [tool, setTool] = useState(TOOL);
  const [keys, setKeys] = useState<ReadonlyMap<string, string>>(new Map());
  const shownKey = useRef<HTMLElement>(null);
  const agent = agentIds.includes(chosen) ? chosen : first;
  const key = keys.get(agent) ?? null;
  const call = { agent_key: agent, session_id: SESSION, tool_name: tool.trim() };

  const issuing = useMutation({
    async mutationFn(agent_id: string) {
      const issued = await api.POST("/v1/tenant/me/keys", { body: { scope: "runtime", name: agent_id, agent_id } });
      flushSync(() => setKeys((earlier) => new Map(earlier).set(agent_id, issued.key)));
      shownKey.current?.focus();
    },
  });
  const sending = useMutation({
    mutationFn: () => api.POST(CHECK, { body: call }),
    onSuccess: () => void refreshOverview(),
  });

  const options = Object.fromEntries(agentIds.map((id) => [id, id]));
  return (
    <>
      <div className={styles.fields}>
        <SelectField label="Agent" options={options} value={agent} onChoose={setChosen} isCode />
        <TextField label="Tool" value={tool} onChange={({ target }) => setTool(target.value)} isCode />
      </div>
      <Snippet text={buildCurlCommand(SERVER_URL, key, call)} label="the command" />
      <div className="row">
        <Button
          icon={KeyRound}
          isBusy={issuing.isPending}
          disabled={key !== null}
          onClick={() => issuing.mutate(agent)}
        >
          Issue a runtime key
        </Button>
        <Button look="primary" icon={Send} isBusy={sending.isPending} onClick={() => sending.mutate()}>
          Send a test call
        </Button>
        <span className="quiet">It is judged and recorded like any other. No tool runs.</span>
      </div>
      <Failure error={issuing.error} />
      {key !== null && <IssuedKey agent={agent} secret={key} ref={shownKey} />}
      <Failure error={sending.error} />
      <div role="status" className={styles.outcome}>
        {sending.data && <Outcome answer={sending.data} />}
      </div>
    </>
  );
}

type IssuedKeyProps = { readonly agent: string; readonly secret: string; readonly ref: Ref<HTMLElement> };

function IssuedKey({ agent, secret, ref }: IssuedKeyProps) {
  return (
    <Notice tone="caution">
      <section ref={ref} tabIndex={-1} className="stack" aria-label="The new key">
        <p>
          <b>Copy this key now: it is shown only once.</b> It speaks for <Name text={agent} isCode /> alone, and the
          command above has it.
        </p>
        <Snippet text={secret} label="the key" />
      </section>
    </Notice>
  );
}

function Outcome({ answer }: { readonly answer: ResponseBody<typeof CHECK, "post"> }) {
  const { allowed, action, degraded, guardrail_results } = answer;
  if (degraded) return <Notice tone="caution">No decision came in time, so the server answered by itself.</Notice>;
  const objection = guardrail_results.find(({ passed }) => !passed)?.message;
  return (
    <Notice tone={allowed ? "good" : "caution"}>
      <b>The call was {allowed ? "allowed" : action === "pending_confirmation" ? "held" : "blocked"}.</b>{" "}
      {objection && <Name text={`${objection} `} />}
      <Link to={urls.decisions({ session_id: SESSION })}>See its decision</Link>
    </Notice>
  );
}

type StepProps = {
  readonly number: number;
  readonly title: string;
  readonly isDone: boolean;
  /** The heading takes the focus when the control that had it disappears. */
  readonly headingRef?: Ref<HTMLHeadingElement>;
  readonly children: ReactNode;
};

function Step({ number, title, isDone, headingRef, children }: StepProps) {
  const id = useId();
  return (
    <li className={styles.step}>
      <span className={styles.number} data-tone={isDone ? "good" : "accent"} aria-hidden="true">
        {isDone ? <Check /> : number}
      </span>
      <section className="stack" aria-labelledby={id}>
        <header className="row">
          <h3 id={id} ref={headingRef} tabIndex={-1}>
            {title}
          </h3>
          {isDone && <Badge tone="good">Done</Badge>}
        </header>
        {children}
      </section>
    </li>
  );
}
