"""The decision tree that all policies of one scope share, and its flat form."""
