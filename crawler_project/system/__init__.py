"""The process pool, the console, and all that differs between systems."""
