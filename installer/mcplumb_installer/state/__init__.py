"""What is wanted, what was written, what the clients hold, and what the user has approved."""
