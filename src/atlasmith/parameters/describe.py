"""How a parameter reads in help texts and forms."""

from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from atlasmith.parameters.all import extra


def choices(field: FieldInfo) -> list[str]:
    kinds = (field.annotation, *get_args(field.annotation))
    return [word for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)]


def as_typed(value: Any) -> Any:
    """A value as the command line takes it; None for an empty list."""
    return ",".join(value) or None if isinstance(value, tuple | list) else value


def default(field: FieldInfo) -> Any:
    return None if field.is_required() else as_typed(field.default)


def help_text(field: FieldInfo) -> str:
    notes = [] if default(field) in (None, "") else [f"default: {_shown(default(field))}"]
    if "hlca" in extra(field):
        paper = _shown(as_typed(extra(field)["hlca"]))
        notes.append(f"with --preset hlca: {paper if len(paper) < 60 else 'as in the paper'}")
    return f"{field.description} ({'; '.join(notes)})" if notes else f"{field.description}"


def _shown(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
