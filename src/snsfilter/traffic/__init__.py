"""Messages, from the files and events that users have."""

from typing import TYPE_CHECKING

from snsfilter.base.lazy import lazy_names

if TYPE_CHECKING:
    from snsfilter.traffic.events import messages
    from snsfilter.traffic.finding import find_parts
    from snsfilter.traffic.formats import INPUT_FORMATS, RecordKind
    from snsfilter.traffic.log import ReadLog
    from snsfilter.traffic.parts import Part
    from snsfilter.traffic.reader import Reader

__all__ = ["INPUT_FORMATS", "Part", "ReadLog", "Reader", "RecordKind", "find_parts", "messages"]

# A command that only offers to read messages should not load the engine.
_HOMES = {
    "INPUT_FORMATS": "formats",
    "Part": "parts",
    "ReadLog": "log",
    "Reader": "reader",
    "RecordKind": "formats",
    "find_parts": "finding",
    "messages": "events",
}

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_names(__name__, _HOMES)
