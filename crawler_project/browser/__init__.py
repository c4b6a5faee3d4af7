"""The browser. It has no network of its own: each of its requests goes through net/, or was answered before."""
