"""How `twod evaluate` and `twod benchmark` end."""

from collections.abc import Callable, Mapping
from typing import Any

from twod_env.records import user_path, write_json
from twod_env.render import printable


def save_and_print(
    find: Callable[[], Any], json_file: str | None, given: Mapping[str, Any], notes: bool = False
) -> Any:
    """Whatever was found is saved and printed, also if an error carries it, and also if it cannot be saved."""
    found = None
    try:
        return (found := find())
    except BaseException as error:
        found = getattr(error, "findings", None)
        raise
    finally:
        if found is not None:
            try:
                if json_file is not None:
                    write_json(json_file, found.to_dict())
            finally:
                print("\n\n".join(table.text() for table in found.tables()))
                for note in found.notes if notes else ():
                    print(printable(f"Note: {note}."))
            for kind in ("report", "replays"):
                if kind in given and user_path(given[kind]).is_dir():
                    print(printable(f"Wrote the {kind} to {given[kind]}"))
