"""Tells an answer that is not the page: a login wall, a bot check, an error page or a soft 404."""
