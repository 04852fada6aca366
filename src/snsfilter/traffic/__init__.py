"""Messages, from the files and events that users have."""

from snsfilter.traffic.formats import INPUT_FORMATS, Kind
from snsfilter.traffic.log import ReadLog
from snsfilter.traffic.parts import Part, find_parts
from snsfilter.traffic.reader import Reader, messages

__all__ = ["INPUT_FORMATS", "Kind", "Part", "ReadLog", "Reader", "find_parts", "messages"]
