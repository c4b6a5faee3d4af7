"""The browser. It has no network of its own: each of its requests goes through the door, or was answered before."""
