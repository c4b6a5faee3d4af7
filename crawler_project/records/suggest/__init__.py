"""Writes a recipe for the list on a saved page: finds its items, their fields, and the pages like it."""
