import { useMutation } from "@tanstack/react-query";
import { KeyRound, Send } from "lucide-react";
import { type Ref, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { Link } from "react-router";
import { type Answer, api, ask, SERVER_URL } from "../api/client.ts";
import { places } from "../shell/places.ts";
import { Button } from "../ui/button.tsx";
import { SelectField, TextField } from "../ui/fields.tsx";
import { Failure, Notice } from "../ui/states.tsx";
import { Name, Snippet } from "../ui/text.tsx";
import { CHECK, curlOf } from "./curl.ts";
import { refreshOverview } from "./queries.ts";
import { Step } from "./step.tsx";
import styles from "./steps.module.css";

const SESSION = "first-call";
/** This must not be a real tool's name, or the test call would count as a read of that tool. */
const TOOL = "hello_headgate";

export function CallStep({ agentIds, isDone }: { readonly agentIds: readonly string[]; readonly isDone: boolean }) {
  const [first] = agentIds;
  return (
    <Step number={3} title="Make a call" isDone={isDone}>
      <p className="quiet">
        Your agent asks Headgate before each tool call, with a runtime key.
        {first === undefined && " Register an agent to try it from here."}
      </p>
      {first !== undefined && <Call agentIds={agentIds} first={first} />}
    </Step>
  );
}

function Call({ agentIds, first }: { readonly agentIds: readonly string[]; readonly first: string }) {
  const [chosen, setChosen] = useState(first);
  const [tool, setTool] = useState(TOOL);
  const [keys, setKeys] = useState<ReadonlyMap<string, string>>(new Map());
  const shownKey = useRef<HTMLElement>(null);
  const agent = agentIds.includes(chosen) ? chosen : first;
  const key = keys.get(agent) ?? null;
  const call = { agent_key: agent, session_id: SESSION, tool_name: tool.trim() };

  const issuing = useMutation({
    async mutationFn(agent_id: string) {
      const issued = await ask(
        api.POST("/v1/tenant/me/keys", { body: { scope: "runtime", name: agent_id, agent_id } }),
      );
      flushSync(() => setKeys((earlier) => new Map(earlier).set(agent_id, issued.key)));
      shownKey.current?.focus();
    },
  });
  const sending = useMutation({
    mutationFn: () => ask(api.POST(CHECK, { body: call })),
    onSuccess: () => void refreshOverview(),
  });

  const options = Object.fromEntries(agentIds.map((id) => [id, id]));
  return (
    <>
      <div className={styles.fields}>
        <SelectField
          label="Agent"
          options={options}
          value={agent}
          onChange={({ target }) => setChosen(target.value)}
          isCode
        />
        <TextField label="Tool" value={tool} onChange={({ target }) => setTool(target.value)} isCode />
      </div>
      <Snippet text={curlOf(SERVER_URL, key, call)} label="the command" />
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

function Outcome({ answer }: { readonly answer: Answer<typeof CHECK, "post"> }) {
  const { allowed, action, degraded, guardrail_results } = answer;
  if (degraded) return <Notice tone="caution">No decision came in time, so the server answered by itself.</Notice>;
  const objection = guardrail_results.find(({ passed }) => !passed)?.message;
  return (
    <Notice tone={allowed ? "good" : "caution"}>
      <b>The call was {allowed ? "allowed" : action === "pending_confirmation" ? "held" : "blocked"}.</b>{" "}
      {objection && <Name text={`${objection} `} />}
      <Link to={places.decisions({ session_id: SESSION })}>See its decision</Link>
    </Notice>
  );
}
