"""Scripts that call tools, run in QuickJS in a process of their own."""
