"""The modules that ship with Wick. They use the public plugin API, and never each other."""
