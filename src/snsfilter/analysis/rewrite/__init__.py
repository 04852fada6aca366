"""Rewrite a policy to fewer keys and combinations, keeping its meaning."""
