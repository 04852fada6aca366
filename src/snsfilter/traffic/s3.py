"""List and read objects in Amazon S3, through boto3."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from snsfilter.base.extras import require_extra

SCHEME = "s3://"
REQUEST_SIZE = 4 << 20

_MOST_CONNECTIONS = 256
_ATTEMPTS = 3
_MAKING_CLIENT = threading.Lock()


def list_objects(url: str) -> list[tuple[str, int]]:
    """The URL and size of an object, or else of each in a folder, or else of each with a prefix."""
    with _calling(url) as (client, bucket, key):

        def listed(prefix: str) -> dict[str, int]:
            pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
            return {
                each["Key"]: each["Size"]
                for page in pages
                for each in page.get("Contents", ())
                if (each["Size"] or not each["Key"].endswith("/"))
                and "/." not in f"/{each['Key']}"[len(prefix) :]
            }

        if not key or key.endswith("/"):
            found = listed(key)
        else:
            # A key sorts before all the others that start with it.
            first = client.list_objects_v2(Bucket=bucket, Prefix=key, MaxKeys=1).get("Contents", ())
            exact = {each["Key"]: each["Size"] for each in first if each["Key"] == key}
            # Tools mark a folder with an empty object of its name.
            found = exact if exact.get(key) else listed(f"{key}/") or exact or listed(key)
    return sorted((f"{SCHEME}{bucket}/{name}", size) for name, size in found.items())


def read_range(url: str, start: int, size: int) -> bytes:
    with _calling(url) as (client, bucket, key):
        from botocore.exceptions import BotoCoreError

        # boto3 retries a request, but not a response that breaks off.
        attempts_left = _ATTEMPTS
        while True:
            answer = client.get_object(
                Bucket=bucket, Key=key, Range=f"bytes={start}-{start + size - 1}"
            )
            try:
                return bytes(answer["Body"].read())
            except BotoCoreError:
                if not (attempts_left := attempts_left - 1):
                    raise


@contextmanager
def _calling(url: str) -> Iterator[tuple[Any, str, str]]:
    """The client, the bucket and the key. boto3's errors become `OSError`."""
    require_extra("aws", "reading from S3", "boto3")
    from botocore.exceptions import BotoCoreError, ClientError

    bucket, _, key = url.removeprefix(SCHEME).partition("/")
    if not bucket:
        raise OSError("names no bucket")
    try:
        with _MAKING_CLIENT:
            client = _client(os.environ.get("AWS_ENDPOINT_URL_S3") or os.getenv("AWS_ENDPOINT_URL"))
        yield client, bucket, key
    except (BotoCoreError, ClientError) as error:
        raise OSError(str(error)) from error


@cache
def _client(endpoint: str | None) -> Any:
    import boto3
    from botocore.config import Config

    config = Config(max_pool_connections=_MOST_CONNECTIONS, retries={"mode": "standard"})
    return boto3.Session().client("s3", endpoint_url=endpoint, config=config)
