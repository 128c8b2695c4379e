"""The canonical config, the clients' dialects, secrets, and the path from a plan to a safe write."""
