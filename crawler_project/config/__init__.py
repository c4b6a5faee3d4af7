"""Reading settings and the files that they name. Every fault is one line that names its cause."""
