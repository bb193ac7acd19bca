"""Puts the routes together and listens."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from core.channel import Channel

from . import (
    chats,
    completions,
    contributed,
    files,
    guard,
    login,
    models,
    pages,
    rest,
    settings,
    stream,
    tab,
)
from .access import Access
from .hub import Hub
from .location import Location
from .site import SITE, Site

# The modules' own routes come last, as they catch every other path.
_AREAS = (rest, stream, completions, pages, login, tab, chats, files, models, settings)
CLOSING_SECONDS = 0.5


@asynccontextmanager
async def listening(channel: Channel, access: Access, location: Location) -> AsyncIterator[Site]:
    manager = channel.manager
    app = web.Application(middlewares=[guard.guard])
    kept = files.Files(manager.home.uploads)
    site = Site(app, channel, manager, access, location, kept, Hub(channel, kept))
    app[SITE] = site
    app.on_response_prepare.append(guard.add_headers)
    app.router.add_static("/static", pages.STATIC)
    for area in (*_AREAS, contributed):
        app.add_routes(area.routes)

    def hear(topic: str, value: object) -> None:
        site.hub.hear(topic, value)
        if topic == "settings":
            channel.start_task(guard.close_sockets(site))

    # No access log: a login link's code is in its URL.
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=CLOSING_SECONDS)
    await runner.setup()
    stop_hearing = manager.bus.watch(hear)
    try:
        await web.TCPSite(runner, location.host, location.port).start()
        location.port = runner.addresses[0][1]
        yield site
    finally:
        stop_hearing()
        await guard.close_sockets(site, everyone=True)
        await runner.cleanup()
