"""Pure rules that decide about a URL before it is requested."""
