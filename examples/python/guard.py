"""Guards tools over Headgate's HTTP API, with the standard library only."""

import json
import os
import uuid
from urllib.error import HTTPError
from urllib.request import Request, urlopen


class Refused(Exception):
    """The tool did not run. The message is for the model."""


def api(path, body=None, key=None):
    """Raises on any answer but 200, so that a failure is never an allow."""
    data = None if body is None else json.dumps(body).encode()
    request = Request(os.environ["HEADGATE_URL"].rstrip("/") + path, data, {"Content-Type": "application/json"})
    request.add_unredirected_header("X-API-Key", key or os.environ["HEADGATE_RUNTIME_KEY"])
    try:
        with urlopen(request, timeout=90) as response:
            return json.load(response)
    except HTTPError as error:
        raise RuntimeError(f"Headgate answered {error.code}: {error.read().decode()}") from None


def record_prompt(session, prompt, harness_key):
    """Keep this key from the agent's tools: whoever holds it can vouch for anything."""
    api("/v1/shield/session/prompt", {**session, "prompt": prompt}, harness_key)


def collect_grant(request_id):
    print(f"Held: headgate approvals approve {request_id} --approver NAME", flush=True)
    while (answer := api(f"/v1/tenant/me/agentic/approvals/{request_id}/wait"))["status"] == "pending":
        pass
    if answer["status"] != "approved":
        raise Refused(f"Approval request {request_id} is {answer['status']}")
    return answer["approval_grant"]


def record(call, output):
    if not api("/v1/shield/tool/output", {**call, "tool_output": output})["allowed"]:
        raise RuntimeError("The tool ran, but its output is withheld, as it could not be recorded")


def call_tool(session, tool, **params):
    """`session` has agent_key and session_id. The arguments and the output must be JSON values."""
    call = {**session, "tool_name": tool.__name__, "tool_params": params, "tool_call_id": str(uuid.uuid4())}
    verdict = api("/v1/shield/tool/check", call)
    while not verdict["allowed"]:
        objection = verdict["guardrail_results"][-1]
        if verdict["action"] != "pending_confirmation":
            raise Refused(f"{objection['message']}\n{verdict['advice']}")
        grant = collect_grant(objection["details"]["request_id"])
        verdict = api("/v1/shield/tool/check", {**call, "approval_grant": grant})
    try:
        output = tool(**json.loads(json.dumps(params)))
    except Exception as error:
        failure = error
    else:
        record(call, output)
        return output
    # Outside the handler, or an error of `record` would carry the unrecorded one as its context.
    record(call, f"{type(failure).__name__}: {failure}")
    raise failure
