"""Where a catalogue lives: SQLite or PostgreSQL, its tables, and their older formats."""
