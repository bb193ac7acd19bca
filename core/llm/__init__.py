"""Talking to OpenAI-compatible backends, however they bend the protocol."""
