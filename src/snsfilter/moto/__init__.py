"""Make moto validate and match filter policies as SNS does."""

from snsfilter.moto.outcomes import Miss
from snsfilter.moto.patching import Patch, current, patch
from snsfilter.moto.versions import UnsupportedMotoError

__all__ = ["Miss", "Patch", "UnsupportedMotoError", "current", "patch"]
