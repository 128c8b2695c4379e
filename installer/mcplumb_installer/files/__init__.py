"""Config files: reading them, changing one member, and replacing several together."""
