"""Results, shown as text or as JSON."""
