"""List and open objects in Amazon S3, through `pyarrow.fs`."""

from __future__ import annotations

import io
import os
from functools import cache
from typing import Any

from snsfilter.base.extras import require_extra

SCHEME = "s3://"
_LARGEST_REQUEST = 8 << 20


def list_objects(url: str) -> list[tuple[str, int]]:
    """The URL and size of an object, or else of each in a folder, or else of each with a prefix."""
    files, path = _locate(url)
    from pyarrow.fs import FileSelector, FileType

    found = [files.get_file_info(path)]
    if found[0].type == FileType.NotFound and "/" in path and not url.endswith("/"):
        siblings = files.get_file_info(FileSelector(path.rpartition("/")[0], allow_not_found=True))
        found = [entry for entry in siblings if entry.path.startswith(path)]
    for folder in [entry for entry in found if entry.type == FileType.Directory]:
        inside = files.get_file_info(FileSelector(folder.path, recursive=True))
        found += [entry for entry in inside if "/." not in entry.path.removeprefix(folder.path)]
    return sorted((SCHEME + entry.path, entry.size) for entry in found if entry.is_file)


def open_object(url: str, wanted: int) -> io.BufferedReader:
    """`wanted` is how many bytes will be read in a row."""
    files, path = _locate(url)
    return io.BufferedReader(files.open_input_file(path), max(1, min(wanted, _LARGEST_REQUEST)))


def _locate(url: str) -> tuple[Any, str]:
    require_extra("aws", "reading from S3", "pyarrow")
    path = url.removeprefix(SCHEME).rstrip("/")
    if not path or path.startswith("/"):
        raise OSError("names no bucket")
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    return _file_system(path.partition("/")[0], endpoint), path


@cache
def _file_system(bucket: str, endpoint: str | None) -> Any:
    from pyarrow.fs import S3FileSystem, resolve_s3_region

    # Looking up the bucket's Region asks AWS, which the user of another endpoint did not name.
    if endpoint:
        return S3FileSystem(endpoint_override=endpoint)
    return S3FileSystem(region=resolve_s3_region(bucket))
