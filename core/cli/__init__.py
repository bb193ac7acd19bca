"""The `wick` command."""
