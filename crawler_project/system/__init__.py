"""The process pool, the console, and all that differs between systems. No other package asks which one it is on."""
