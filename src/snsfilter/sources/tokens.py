"""What a plugin, a pipeline or IAM itself fills in, in a text that the source takes as plain."""

import re

TOKEN = re.compile(
    r"[#$]\{[^{}]*\}|\{\{[^{}]*\}\}|<[\w .-]+>"
    r"|\$(?!LATEST)[A-Z][A-Z0-9_]+|(__|%|@)[A-Z][A-Z0-9_]{2,63}\1"
)
"""Such as `#{AWS::Region}`, `{{ url }}`, `$QUEUE_ARN` or `__ACCOUNT__`."""

UNFILLED = re.compile(r"|(change|replace).?me|to.?do|tbd|none|placeholder|dummy", re.IGNORECASE)
"""What people give as a default for a value that a deploy must replace."""
