"""The changes between two OpenAPI schemas that would break a client of the older one."""

import math

from support.openapi import LIMITS, alternatives, operations

FLOORS = ("minLength", "minItems", "minProperties", "minimum", "exclusiveMinimum")


def breaking_changes(old_schema, new_schema):
    present = {str(operation): operation for operation in operations(new_schema)}
    return [
        f"{old}: {change}"
        for old in operations(old_schema)
        for change in (_of_operation(old, present[str(old)]) if str(old) in present else ["gone"])
    ]


def _of_operation(old, new):
    yield from _of_value(old.query, new.query, "query", sent=True)
    yield from _of_value(old.body or {}, new.body or {}, "body", sent=True)
    for status, was in old.spec["responses"].items():
        now = new.spec["responses"].get(status, {})
        for header in was.get("headers", {}).keys() - now.get("headers", {}).keys():
            yield f"{status} lacks the header {header}"
        for kind, content in was.get("content", {}).items():
            if kind not in now.get("content", {}):
                yield f"{status} is no longer {kind}"
            else:
                schema = now["content"][kind]["schema"]
                yield from _of_value(content["schema"], schema, status, sent=False)


def _of_value(old, new, place, sent):
    """What a client `sent` must still be accepted; what it receives must still be as promised."""
    if sent and old.get("default", new.get("default")) != new.get("default"):
        yield f"{place} has another default"
    narrow, wide = (old, new) if sent else (new, old)
    for option in alternatives(narrow):
        pairs = [(option, other) for other in alternatives(wide) if _fits_type(option, other)]
        found = [list(_of_option(*pair, place, sent)) for pair in pairs]
        yield from min(found, key=len, default=[f"{place} has another type"])


def _fits_type(narrow, wide):
    kinds = narrow.get("type"), wide.get("type")
    return kinds[1] in (None, kinds[0]) or kinds == ("integer", "number")


def _of_option(narrow, wide, place, sent):
    for key in LIMITS:
        if narrow.get(key, math.inf) > wide.get(key, math.inf):
            yield f"{place} has another {key}"
    for key in FLOORS:
        if narrow.get(key, -math.inf) < wide.get(key, -math.inf):
            yield f"{place} has another {key}"
    if wide.get("pattern") not in (None, narrow.get("pattern")):
        yield f"{place} has another pattern"
    if _choices(wide) and not set() < _choices(narrow) <= _choices(wide):
        yield f"{place} has other choices"
    for name in sorted(set(wide.get("required", [])) - set(narrow.get("required", []))):
        yield f"{place}.{name} is {'now' if sent else 'no longer'} required"
    old, new = map(_members, (narrow, wide) if sent else (wide, narrow))
    for step, member in old.items():
        if step in new:
            yield from _of_value(member, new[step], place + step, sent)
        else:
            yield f"{place}{step} is gone"


def _choices(schema):
    return {schema["const"]} if "const" in schema else set(schema.get("enum", []))


def _members(schema):
    members = {f".{name}": value for name, value in schema.get("properties", {}).items()}
    members |= {f"[{at}]": value for at, value in enumerate(schema.get("prefixItems", []))}
    members |= {"[]": schema.get("items"), ".*": schema.get("additionalProperties")}
    return {step: member for step, member in members.items() if isinstance(member, dict)}
