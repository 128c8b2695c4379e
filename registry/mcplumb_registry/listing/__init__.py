"""What a provider offers, and how that and the user's answers become an entry."""
