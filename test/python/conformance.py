"""Holds every reply to /openapi.json, with schemathesis. The plan comes on standard input.

It prints the faults that it found, and the statuses that each operation gave, as JSON.
"""

import json
import random
import re
import sys
from collections import Counter, defaultdict

import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode
from schemathesis.checks import CHECKS, load_all_checks
from schemathesis.errors import FailureGroup

plan = json.load(sys.stdin)
description = requests.get(f"{plan['url']}/openapi.json").json()
# A generated key would only ever be refused.
config = schemathesis.Config.from_dict({"generation": {"with-security-parameters": False}})
schema = schemathesis.openapi.from_dict(description, config=config)
session = requests.Session()
statuses = defaultdict(Counter)
faults = {}

load_all_checks()
checks = CHECKS.get_by_names(
    [
        "not_a_server_error",
        "status_code_conformance",
        "content_type_conformance",
        "response_schema_conformance",
    ]
)

# Nothing that is generated may make the server call an address. These routes store one, or fall
# back on a platform's own where none is given, so they get the plan's examples and nothing else.
CALLS_OUT = re.compile(r"(POST|PUT|PATCH) /v1/(models|sinks|sources|imports|doctor)\b")
ADDRESS_FIELD = re.compile(r"(url|uri|host|endpoint|address|webhook)s?$", re.IGNORECASE)
ADDRESS = re.compile(r"\w+://\S*")


def takes_address(node, seen):
    """Finds the same in a route that CALLS_OUT has not heard of."""
    if isinstance(node, list):
        return any(takes_address(one, seen) for one in node)
    if not isinstance(node, dict):
        return False
    name = node.get("$ref", "").rpartition("/")[2]
    if name and name not in seen:
        seen.add(name)
        return takes_address(description["components"]["schemas"][name], seen)
    fields = [*node.get("properties", {}), *([node["name"]] if "in" in node else [])]
    if node.get("format") == "uri" or any(ADDRESS_FIELD.search(field) for field in fields):
        return True
    return takes_address(list(node.values()), seen)


def is_fixed(operation):
    raw = description["paths"][operation.path][operation.method.lower()]
    inputs = [raw.get("requestBody"), raw.get("parameters")]
    return bool(CALLS_OUT.match(operation.label)) or takes_address(inputs, set())


def pinned(value):
    """An address in free text, such as an image's in a message, leads to the test's own mock."""
    if isinstance(value, str):
        return ADDRESS.sub(plan["mockUrl"], value)
    if isinstance(value, list):
        return [pinned(one) for one in value]
    if isinstance(value, dict):
        return {key: pinned(one) for key, one in value.items()}
    return value


def send(case, example, server=plan):
    headers = {"Authorization": f"Bearer {server['key']}", **example.get("headers", {})}
    reply = case.call(server["url"], session, headers, timeout=120, allow_redirects=False)
    label = case.operation.label
    statuses[label][reply.status_code] += 1
    try:
        case.validate_response(reply, checks=checks)
    except FailureGroup as group:
        for failure in group.exceptions:
            sent = f"{reply.request.path_url} {reply.request.body!r}"[:1500]
            fault = f"{label}: {reply.status_code} {failure.title}: {failure.message[:800]}\n{sent}"
            faults.setdefault((label, failure.title), fault)


def case_of(operation, example):
    body = {"body": example["body"], "media_type": "application/json"} if "body" in example else {}
    return operation.Case(
        path_parameters=example["params"],
        query=example.get("query"),
        **body,
    )


def grounded(generated, sound, chance):
    """The sound fields with a few generated ones, so that a request gets past the first check."""
    if not (isinstance(generated, dict) and isinstance(sound, dict)):
        return generated
    names = chance.sample(sorted(generated), min(len(generated), chance.randint(1, 2)))
    return {**sound, **{name: generated[name] for name in names}}


def explore(operation, example, mode, count):
    chance = random.Random(f"{plan['seed']} {operation.label} {mode}")

    @seed(plan["seed"])
    @settings(
        max_examples=count,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(operation.as_strategy(mode))
    def run(case):
        if chance.random() < 0.8:
            case.path_parameters = dict(example["params"])
            case.query = grounded(case.query, example.get("query", {}), chance)
            case.body = grounded(case.body, example.get("body"), chance)
        case.query, case.body = pinned(case.query), pinned(case.body)
        send(case, example)

    run()


def can_be_invalid(operation):
    """Any text will do in a path, so an operation that takes nothing else has no bad input."""
    raw = description["paths"][operation.path][operation.method.lower()]
    body = raw.get("requestBody", {}).get("content", {}).get("application/json", {})
    return "type" in body.get("schema", {}) or "$ref" in body.get("schema", {}) or bool(operation.query)


fixed = set()
for stage in plan["stages"]:
    first = {}
    for example in stage:
        operation = schema[example["path"]][example["method"]]
        first.setdefault(operation.label, (operation, example))
        send(case_of(operation, example), example, example.get("server", plan))
    for label, (operation, example) in first.items():
        if is_fixed(operation):
            fixed.add(label)
            continue
        explore(operation, example, GenerationMode.POSITIVE, plan["valid"])
        if can_be_invalid(operation):
            explore(operation, example, GenerationMode.NEGATIVE, plan["invalid"])

json.dump({"faults": list(faults.values()), "statuses": statuses, "fixed": sorted(fixed)}, sys.stdout)
