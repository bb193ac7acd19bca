"""Finding, loading, running and supervising plugins."""
