"""Gives schemathesis's requests a working credential, and aims most of them at things that exist."""

import atexit
import json
import os
import re
from collections import Counter, defaultdict

import requests
import schemathesis

# One success of these uses up what they were aimed at.
SPENDING = re.compile(
    r"^DELETE |/(approve|deny|revoke|finish|retry|promote|dismiss|clear|cancel|cap/verify)$|^POST .*/(registry|tenants)$"
)
LONG_POLL_SECONDS_MAX = 60
WHOLE_API = "*"

scenes = {}
sent = Counter()
statuses = defaultdict(Counter)


def name_of(case):
    return f"{case.operation.method.upper()} {case.operation.path}"


def stage_of(case):
    """A stateful run passes ids from one operation to the next, so those share a tenant."""
    return WHOLE_API if case.meta and case.meta.phase.name.value == "stateful" else name_of(case)


def scene_for(stage):
    if stage not in scenes:
        answer = requests.post(os.environ["SCENES_URL"], data=stage)
        if not answer.ok:
            raise RuntimeError(f"cannot seed {stage}: {answer.text}")
        scenes[stage] = answer.json()
    return scenes[stage]


def aim(generated, real):
    """A value of the wrong type is a test of its own, and stays."""
    if not isinstance(generated, dict):
        return generated
    fitting = {name: value for name, value in real.items() if isinstance(generated.get(name, value), type(value))}
    return {**generated, **fitting}


def is_long(seconds):
    try:
        return 0 < float(seconds) <= LONG_POLL_SECONDS_MAX
    except (TypeError, ValueError):
        return seconds is None


@schemathesis.hook
def before_call(context, case, kwargs):
    name, stage = name_of(case), stage_of(case)
    scene = scene_for(stage)
    case.headers = {**(case.headers or {}), **scene["headers"][name]}
    sent[name] += 1
    if sent[name] % (2 if stage == WHOLE_API else 4) != 0:
        real = scene["aims"].get(name, {})
        case.path_parameters = {**(case.path_parameters or {}), **real.get("path", {})}
        case.query = aim(case.query or {}, real.get("query", {}))
        case.body = aim(case.body, real.get("body", {}))
    for parameter in case.operation.query:
        if parameter.name in ("timeout", "wait") and is_long((case.query or {}).get(parameter.name)):
            case.query = {**(case.query or {}), parameter.name: 0}


@schemathesis.hook
def after_call(context, case, response):
    name, stage = name_of(case), stage_of(case)
    if case.method.upper() != case.operation.method.upper():
        return
    statuses[name][response.status_code] += 1
    is_spent = stage != WHOLE_API and response.status_code < 300 and SPENDING.search(name)
    if is_spent or (response.status_code == 401 and b"revoked" in response.content):
        scenes.pop(stage, None)


@atexit.register
def report():
    with open(os.environ["STATUSES_FILE"], "w") as file:
        json.dump(statuses, file)
