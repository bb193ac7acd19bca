"""What every chat app shares. A channel for one more only has to write a `Platform`."""

from core.relay.channel import RelayChannel
from core.relay.platform import Incoming, Media, Outgoing, Platform, RateLimited

__all__ = ["Incoming", "Media", "Outgoing", "Platform", "RateLimited", "RelayChannel"]
