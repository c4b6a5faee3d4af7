"""Getting bytes from the network: the admission of every request, what it knows of each host, and HTTP."""
