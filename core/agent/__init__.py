"""The model and tool loop. It knows no interface, and speaks only in events."""
