"""The questions that commands and programs ask of a catalogue. They write nothing."""
