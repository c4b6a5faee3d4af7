"""Getting bytes from the network: the door that every request passes, what it knows of each host, and HTTP."""
