"""Where listings come from. `provider` has the protocol, and `table` has one row for each source."""
