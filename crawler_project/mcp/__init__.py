"""The Model Context Protocol server, which offers crawls to assistants."""
