"""Refuse a moto that the patch was not made for."""

from __future__ import annotations

import re

from snsfilter.base.extras import MissingExtraError, require_extra

OLDEST = (5, 1, 22)
FIRST_UNSUPPORTED = (5, 3)
REQUIREMENT = f"moto>={'.'.join(map(str, OLDEST))},<{'.'.join(map(str, FIRST_UNSUPPORTED))}"


class UnsupportedMotoError(MissingExtraError):
    """The installed moto cannot be patched, and has been left as it was."""


def unsupported(cause: str) -> UnsupportedMotoError:
    import moto

    return UnsupportedMotoError(
        f"cannot patch moto {moto.__version__}: {cause}; snsfilter needs `{REQUIREMENT}`"
    )


def require_moto() -> None:
    """Call before importing the modules that build on moto."""
    require_extra("moto", "the patch", "moto")
    import moto

    if not OLDEST <= tuple(map(int, re.findall(r"\d+", moto.__version__))) < FIRST_UNSUPPORTED:
        raise unsupported("the patch rests on private names, and is untested on this version")
