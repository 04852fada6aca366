"""Find a message that matches some policies and none of some others, or prove that none does."""
