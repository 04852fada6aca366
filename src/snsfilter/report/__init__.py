"""Present results: as text, as JSON, and in the formats of other tools."""
