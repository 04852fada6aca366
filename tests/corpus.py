"""The conformance cases, as pytest parameters."""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
CORPUS = ROOT / "corpus"
SHOP = CORPUS / "shop"


def cases(kind):
    """The cases of every `corpus/conformance/KIND*.jsonl`."""
    files = sorted((CORPUS / "conformance").glob(f"{kind}*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def each_case(kind):
    return pytest.mark.parametrize("case", cases(kind), ids=lambda case: case["id"])
