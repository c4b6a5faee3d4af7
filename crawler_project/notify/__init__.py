"""The message that NOTIFY gets after a run."""
