"""The one console of rich's, through which all styled output goes."""

from rich.console import Console


def console(*, stderr: bool = False, soft_wrap: bool = False) -> Console:
    """Much of what is printed was crawled, so no text is read as markup or an emoji's name, or coloured by its look."""
    return Console(stderr=stderr, soft_wrap=soft_wrap, markup=False, emoji=False, highlight=False)
