"""The two routes of Cloud IM that Wick uses, with a stream that honours Last-Event-ID."""

import asyncio
import json

from aiohttp import web

from tests.channels.apps.base import TOKEN, App, Shown

ROOM = "conversation-1"


class CloudIm(App):
    name = "cloud_im"
    limit = 4000
    lacks = ("groups", "edits", "buttons", "files", "typing")

    def __init__(self):
        super().__init__()
        self.events = []
        self._news = asyncio.Condition()

    def settings(self):
        return {"token": TOKEN, "base_url": self.url, "conversation_id": ROOM}

    async def direct(self, user):
        return ROOM

    async def say(self, user, room, text, *, name="Sam", type="human"):
        payload = {"content": text, "sender": {"id": user, "type": type, "name": name}}
        event = json.dumps({"type": "message.new", "payload": payload})
        await self.emit(f"data: {event}\n\n")

    async def emit(self, text):
        async with self._news:
            self.events.append(f"id: {len(self.events) + 1}\n{text}".encode())
            self._news.notify_all()

    def is_sending(self, request):
        return request.method == "POST"

    async def handle(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            return web.Response(status=401)
        if request.path == f"/api/im/messages/{ROOM}":
            body = await request.json()
            self.rooms[ROOM].append(Shown("", body["content"], raw=body))
            await self.say("wick", ROOM, body["content"], type="agent")
            return web.json_response({"ok": True})
        if request.path != f"/api/im/conversations/{ROOM}/events":
            return web.Response(status=404)
        sent = int(request.headers.get("Last-Event-ID", 0))
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        while True:
            async with self._news:
                while sent == len(self.events):
                    await self._news.wait()
            await response.write(self.events[sent])
            sent += 1
