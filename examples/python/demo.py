"""Makes an allowed call, a blocked one and a held one. There is no model: it prints what one would be given."""

import json
import os
import uuid

from guard import Refused, call_tool, record_prompt


def crm_get_account(name):
    print("Ran crm_get_account")
    return {"name": name, "plan": "enterprise", "renewal": "2031-03-01"}


def paste_create(text):
    print("Ran paste_create")
    return f"Published {len(text)} characters"


def mail_send(to, body):
    print("Ran mail_send")
    return f"Sent to {to}"


session = {"agent_key": "assistant", "session_id": str(uuid.uuid4())}
prompt = "Look up Globex, and mail its renewal date to legal@globex.example."
record_prompt(session, prompt, os.environ["HEADGATE_HARNESS_KEY"])

for tool, params in [
    (crm_get_account, {"name": "Globex"}),
    (paste_create, {"text": "Globex renews on 2031-03-01"}),
    (mail_send, {"to": "legal@globex.example", "body": "You renew on 2031-03-01."}),
]:
    try:
        print("Result:", json.dumps(call_tool(session, tool, **params)))
    except Refused as refusal:
        print("Refused:", *str(refusal).splitlines())
