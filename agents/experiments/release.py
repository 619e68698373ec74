"""Telling this release from any other, so that a measure which was kept does not outlive the code that made it."""

import functools
import hashlib
import json
from pathlib import Path

import twod_env

from ..loading.spec import digest_of
from ..storage.run_folder import versions


@functools.cache
def release_digest() -> str:
    """A digest of the source of both our packages, and of the versions of the libraries."""
    packages = (Path(twod_env.__file__).parent, Path(__file__).parents[1])
    source_files = [file for package in packages for file in sorted(package.rglob("*.py"))]
    description = json.dumps([digest_of(source_files), versions()])
    return hashlib.sha256(description.encode()).hexdigest()
