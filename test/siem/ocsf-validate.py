"""Reads a JSON list of OCSF records, and prints for each the list of its faults."""

import json
import sys
from functools import cache

from jsonschema import Draft202012Validator
from ocsf_json_schema import OcsfJsonSchemaEmbedded, get_ocsf_schema

schema_of = cache(get_ocsf_schema)


@cache
def class_of(version, class_uid, profiles):
    ocsf = OcsfJsonSchemaEmbedded(schema_of(version))
    name = ocsf.lookup_class_name_from_uid(class_uid)
    validator = Draft202012Validator(ocsf.get_class_schema(name, list(profiles)))
    return validator, schema_of(version)["classes"][name]


def wrong_captions(value, definition, objects):
    """JSON Schema cannot say that a caption must be that of the number beside it. With 99, any will do."""
    for name, item in value.items():
        attribute = definition["attributes"].get(name, {})
        caption = attribute.get("enum", {}).get(str(item), {}).get("caption")
        sibling = attribute.get("sibling")
        if caption and item != 99 and value.get(sibling, caption) != caption:
            yield f"{sibling} must be {caption}"
        if attribute.get("object_type") in objects:
            for inner in item if isinstance(item, list) else [item]:
                yield from wrong_captions(inner, objects[attribute["object_type"]], objects)


def faults_of(record):
    version, profiles = record["metadata"]["version"], tuple(record["metadata"]["profiles"])
    validator, definition = class_of(version, record["class_uid"], profiles)
    faults = [f"{error.json_path}: {error.validator}" for error in validator.iter_errors(record)]
    return faults or list(wrong_captions(record, definition, schema_of(version)["objects"]))


json.dump([faults_of(record) for record in json.load(sys.stdin.buffer)], sys.stdout)
