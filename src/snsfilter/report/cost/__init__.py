"""An estimate as text, JSON and a page."""
