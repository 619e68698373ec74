"""Giving a user's function the files that its arguments name, as they are in a snapshot.

The function opens those files by itself. So it gets its arguments as they were written while the files are unchanged,
and the path of a copy from the snapshot once they have changed.
"""

import atexit
import shutil
import tempfile
from pathlib import Path

from twod_env.notes import warn
from twod_env.records import user_path

from ..storage.snapshots import Files, Snapshot
from .dependencies import files_named_by


def frozen_argument(argument: object, files: Files) -> object:
    """The argument itself, or the path of a copy if it names a file or a folder that differs from the snapshot."""
    if not isinstance(files, Snapshot):
        return argument
    named_files = files_named_by(argument, files)
    if not any(files.has_changed(file) for file in named_files):
        return argument

    warn(f"{argument} has changed since this command began, so the code that it is given to got a copy from before")
    folder = Path(tempfile.mkdtemp(prefix="twod-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)  # The function may go on reading at any later time.
    original = user_path(str(argument))
    for file in named_files:
        copy = folder / file.relative_to(original.parent)
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(files.read(file))
    return str(folder / original.name)
