"""Pin every library that pip has put in this environment, as env/constraints.txt."""

from importlib.metadata import distributions
from pathlib import Path

lines = sorted(
    f"{package.name.lower().replace('_', '-')}=={package.version}"
    for package in distributions()
    if "conda" not in (package.read_text("INSTALLER") or "conda") and package.name != "atlasmith"
)
target = Path(__file__).parent.parent / "env" / "constraints.txt"
target.write_text("\n".join(["# Written by `make pins`.", *lines, ""]))
