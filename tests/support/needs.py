"""Programs that some tests need."""

import os

import pytest


def need(found, what):
    """Skips with a visible reason; in CI, fails."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found
