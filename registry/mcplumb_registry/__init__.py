"""Find servers, and turn a listing and its settings into an entry."""
