"""What sample messages hold, for lint and cost.

A replay is the one pass over them. A `Census` counts in all of them as they pass, and a `Survey`
looks closely at the examples that the replay keeps.
"""
