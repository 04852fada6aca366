"""Route recorded traffic through a topic, and count what happens to it."""
