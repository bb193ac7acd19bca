"""The channels that ship with Wick. They only carry messages."""
