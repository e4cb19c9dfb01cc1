"""Write every file that is derived from the typed parameters. A test holds them up to date."""

import json
import re
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic.fields import FieldInfo

from atlasmith.inputs.row import Row
from atlasmith.parameters.all import extra, grouped_fields, public_fields
from atlasmith.parameters.describe import as_typed, choices, default, help_text

ROOT = Path(__file__).parent.parent
DRAFT = "https://json-schema.org/draft/2020-12/schema"
DESCRIPTION = "Build an integrated single-cell atlas from the raw counts of many studies"


def config_default(field: FieldInfo) -> Any:
    """Null where the preset may choose, so that Python can tell a default from a user's choice."""
    return None if "hlca" in extra(field) else default(field)


def field_schema(field: FieldInfo) -> dict[str, Any]:
    schema = TypeAdapter(field.rebuild_annotation()).json_schema()
    schema = schema.get("anyOf", [schema])[0]
    if schema["type"] == "array":
        schema = {"type": "string"}
    schema.pop("const", None)
    if choices(field):
        schema["enum"] = choices(field)
    schema |= {key: value for key, value in extra(field).items() if key != "hlca"}
    return schema | {"description": field.description}


def parameter_schema() -> dict[str, Any]:
    groups: dict[str, Any] = {}
    for title, fields in grouped_fields().items():
        properties = {}
        for name, field in fields.items():
            properties[name] = field_schema(field) | {"help_text": help_text(field)}
            if config_default(field) is not None and field.default is not False:
                properties[name]["default"] = config_default(field)
        group = {
            "title": title,
            "type": "object",
            "description": f"{title}.",
            "properties": properties,
        }
        if required := [name for name, field in fields.items() if field.is_required()]:
            group["required"] = required
        groups[re.sub(r"\W+", "_", title.lower())] = group
    return {
        "$schema": DRAFT,
        "title": "atlasmith pipeline parameters",
        "description": DESCRIPTION,
        "type": "object",
        "$defs": groups,
        "allOf": [{"$ref": f"#/$defs/{key}"} for key in groups],
    }


def samplesheet_schema() -> dict[str, Any]:
    fields = public_fields(Row)
    return {
        "$schema": DRAFT,
        "title": "atlasmith samplesheet",
        "description": "One row a count file",
        "type": "array",
        "items": {
            "type": "object",
            "properties": {name: field_schema(field) for name, field in fields.items()},
            "required": [name for name, field in fields.items() if field.is_required()],
        },
    }


def params_config() -> str:
    lines = ["// Written by `make parameters` from src/atlasmith/parameters/.", "params {"]
    for title, fields in grouped_fields().items():
        lines.append(f"    // {title}")
        lines += [f"    {name} = {json.dumps(config_default(f))}" for name, f in fields.items()]
    return "\n".join([*lines, "}", ""])


def parameters_page() -> str:
    def code(value: Any) -> str:
        text = json.dumps(value) if isinstance(value, bool) else value
        return "" if value is None else f"`{text}`"

    lines = [
        "# Parameters",
        "",
        "Nextflow and `atlasmith` spell these the same; in Python they are keyword arguments.",
        "Separate the items of a list with commas. `--preset hlca` changes the defaults to those",
        "in the last column, and a value that you give still wins.",
    ]
    for title, fields in grouped_fields().items():
        lines += [
            "",
            f"## {title}",
            "",
            "| Parameter | Meaning | Default | `hlca` |",
            "|---|---|---|---|",
        ]
        for name, field in fields.items():
            shown = "required" if field.is_required() else code(default(field))
            paper = extra(field).get("hlca")
            paper = (
                "; ".join(map(code, paper)) if isinstance(paper, list) else code(as_typed(paper))
            )
            lines.append(f"| `--{name}` | {field.description} | {shown} | {paper} |")
    return "\n".join([*lines, ""])


def derived_files() -> dict[str, str]:
    return {
        "nextflow_schema.json": json.dumps(parameter_schema(), indent=2) + "\n",
        "assets/schema_input.json": json.dumps(samplesheet_schema(), indent=2) + "\n",
        "conf/params.config": params_config(),
        "docs/parameters.md": parameters_page(),
    }


if __name__ == "__main__":
    for name, content in derived_files().items():
        (ROOT / name).write_text(content, encoding="utf-8")
