"""The commands. Each parses its arguments, calls the library and shows the result."""
