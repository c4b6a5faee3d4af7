"""Signing in through a form, and watching the session."""
