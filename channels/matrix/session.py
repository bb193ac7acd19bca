"""Wick's own device: signing in once, and finding the same keys after a restart."""

import asyncio
import hashlib
import json
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import quote

import aiohttp
import nio
from nio.store import SqliteStore

from core import SetupNeeded, UserError
from core.base.disk import read_text, write_atomic
from core.base.errors import describe
from core.base.redaction import add_secret
from core.channel import NotNow, Undeliverable
from core.relay import RateLimited, RelayChannel, http

API = "/_matrix/client/v3"
SIGNED_OUT = (
    "The homeserver no longer accepts Wick's access token. "
    "With a password in the settings, `/channel matrix on` signs in again as a new device."
)
DEVICE_IN_USE = (
    "That access token belongs to a device that already has encryption keys. "
    "Use `channels.matrix.password`, or the token of a new device."
)


class Session:
    def __init__(self, channel: RelayChannel) -> None:
        self._config = config = channel.config
        self._server = http.base_url(config["homeserver"], "channels.matrix.homeserver")
        self._user: str = config["user"].strip()
        # A folder for each account, so that a saved token never goes to another server.
        account = hashlib.sha256(f"{self._server} {self._user}".encode()).hexdigest()[:16]
        self._folder = channel.manager.home.path / "matrix" / account
        self._saved = self._folder / "device.json"
        self._keys = asyncio.Lock()
        self.joining: set[str] = set()  # rooms that no sync has shown yet
        # The relay and the supervisor do the waiting, so the library must not. Its default
        # store names files after the user id, which Windows refuses.
        options = nio.AsyncClientConfig(
            store=SqliteStore, store_name="keys.db", max_limit_exceeded=0, max_timeouts=0
        )
        self.client = nio.AsyncClient(self._server, self._user, config=options)

    def _credentials(self) -> tuple[str, str]:
        saved = json.loads(read_text(self._saved))["token"] if self._saved.exists() else ""
        add_secret(saved)
        token, password = self._config["token"] or saved, self._config["password"]
        if not (token or password):
            raise SetupNeeded("Set it up with `/config channels.matrix.password PASSWORD`.")
        return token, password

    async def check(self) -> str:
        """It never signs in or opens the keys, which are the running Wick's."""
        self.client.access_token = self._credentials()[0]
        if not self.client.access_token:
            async with self.request("GET", "/_matrix/client/versions"):
                return "the homeserver answers. Wick signs in when it starts."
        async with self.request("GET", f"{API}/account/whoami") as response:
            me = await response.json()
        return f"it is {me['user_id']}, device {me.get('device_id')}."

    async def sign_in(self) -> None:
        client = self.client
        if client.olm:
            return
        token, password = self._credentials()
        if not token:
            token = await self._log_in(password)
            add_secret(token)
            write_atomic(self._saved, json.dumps({"token": token}), private=True)
        client.access_token = token
        me = await self.call(client.whoami())
        if not me.device_id:
            raise SetupNeeded("That access token has no device. Use a password instead.")
        folder = self._folder / hashlib.sha256(me.device_id.encode()).hexdigest()[:16]
        if not (folder / "keys.db").exists():
            await self._refuse_used_device(me.user_id, me.device_id)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        client.store_path = str(folder)
        client.restore_login(me.user_id, me.device_id, token)
        # The library's own verification cannot agree with other clients; see verification.py.
        client.olm.handle_key_verification = lambda event: None

    async def _log_in(self, password: str) -> str:
        try:
            login = await self.call(self.client.login(password, device_name="Wick"))
        except Undeliverable as error:
            raise SetupNeeded(
                f"The homeserver refused the sign-in ({error}). "
                "Check `homeserver`, `user` and `password` in `/config channels.matrix`."
            ) from None
        return str(login.access_token)

    async def _refuse_used_device(self, user: str, device: str) -> None:
        """New keys would lock out the app that the token was copied from."""
        asked = {"device_keys": {user: [device]}}
        async with self.request("POST", f"{API}/keys/query", asked) as response:
            known = (await response.json())["device_keys"].get(user, {})
        if "keys" in known.get(device, {}):
            self._saved.unlink(missing_ok=True)
            raise SetupNeeded(DEVICE_IN_USE if self._config["token"] else SIGNED_OUT)

    async def close(self) -> None:
        await self.client.close()
        if self.client.store:
            self.client.store.database.close()

    # Requests

    async def call(self, request: Awaitable[Any]) -> Any:
        """The library returns its errors. This raises them, as the relay's."""
        try:
            response = await request
        except (aiohttp.ClientError, TimeoutError) as error:
            raise UserError(f"The homeserver cannot be reached. {describe(error)}") from None
        if isinstance(response, nio.ErrorResponse):
            wait = (response.retry_after_ms or 0) / 1000
            raise self._failure(response.transport_response, response.message, wait)
        return response

    @asynccontextmanager
    async def request(
        self, method: str, path: str, body: Any = None
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """For what the library lacks."""
        token = self.client.access_token
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        data = None if body is None else json.dumps(body)
        async with await self.call(self.client.send(method, path, data, headers)) as response:
            if not response.ok:
                raise self._failure(response, response.reason)
            yield response

    def _failure(self, response: aiohttp.ClientResponse, text: str, wait: float = 0) -> Exception:
        if response.status == 401 and self.client.access_token:
            self._saved.unlink(missing_ok=True)
            return SetupNeeded(SIGNED_OUT)
        if response.status == 429:
            header = response.headers.get("Retry-After", "")
            return RateLimited(float(header) if header.isdecimal() else wait or http.DEFAULT_WAIT)
        if 400 <= response.status < 500:
            return Undeliverable(f"{response.status} {text}")
        return UserError(f"The homeserver answered {response.status} {text}.")

    async def join(self, room: str) -> None:
        try:
            # Some servers refuse the empty body that the library sends.
            async with self.request("POST", f"{API}/join/{quote(room, safe='')}", {}):
                pass
        except Exception:
            self.joining.discard(room)
            raise

    # Encryption

    async def tend_keys(self) -> None:
        client = self.client
        async with self._keys:
            if client.should_upload_keys:
                await self.call(client.keys_upload())
            if client.should_query_keys:
                await self.call(client.keys_query())
            if client.should_claim_keys:
                await self.call(client.keys_claim(client.get_users_for_key_claiming()))
            await client.send_to_device_messages()

    async def send(self, room: str, type: str, content: dict[str, Any], nonce: str = "") -> str:
        """Encrypted, if the room is. Gives the event's id."""
        if room not in self.client.rooms:
            raise NotNow if room in self.joining else Undeliverable("Wick is not in that room")
        async with self._keys:
            try:
                sent = self.client.room_send(
                    room, type, content, nonce or None, ignore_unverified_devices=True
                )
                return str((await self.call(sent)).event_id)
            finally:
                # After a failure the library would wait for ever on its own mark.
                self.client.sharing_session.pop(room, None)
