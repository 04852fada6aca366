"""Messages, from the files and events that users have."""

from snsfilter.traffic.events import messages
from snsfilter.traffic.finding import find_parts
from snsfilter.traffic.formats import INPUT_FORMATS, RecordKind
from snsfilter.traffic.log import ReadLog
from snsfilter.traffic.parts import Part
from snsfilter.traffic.reader import Reader

__all__ = ["INPUT_FORMATS", "Part", "ReadLog", "Reader", "RecordKind", "find_parts", "messages"]
