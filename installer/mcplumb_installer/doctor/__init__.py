"""Find what is wrong in the canonical config and in every client's files, without starting or contacting anything."""
