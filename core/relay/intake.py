"""Turning a message's files, voice notes and quotes into what a turn takes."""

import mimetypes
from dataclasses import dataclass, field

from core.api.marks import parse_command
from core.base.errors import UserError, describe
from core.base.tasks import in_thread, limited
from core.base.text import clip, literal
from core.data import attachments
from core.messages import Attachment
from core.relay import http
from core.relay.platform import Incoming, Media, Platform
from core.services import Services

DOWNLOAD_SECONDS = 120
TRANSCRIBE_SECONDS = 180
QUOTE_LENGTH = 600


@dataclass
class Intake:
    text: str
    is_command: bool = False
    files: list[Attachment] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # one for each file that was left out


async def take_in(services: Services, platform: Platform, message: Incoming) -> Intake:
    # Decided on the typed words alone, so that nothing quoted, forwarded or heard is a command.
    if parse_command(message.text):
        return Intake(message.text, is_command=True)
    intake, said = Intake(""), [message.text]
    if len(message.media) > attachments.MAX_PER_MESSAGE:
        intake.problems.append(f"I read only the first {attachments.MAX_PER_MESSAGE} files.")
    for media in message.media[: attachments.MAX_PER_MESSAGE]:
        try:
            if media.voice:
                said.append(await _hear(services, platform, media))
            else:
                data, folder = await _fetch(platform, media), services.home.uploads
                intake.files.append(await in_thread(attachments.save, folder, media.name, data))
        except UserError as error:
            intake.problems.append(str(error))
    said.append(_quoted("Forwarded", message.forwarded))
    if any(said) or intake.files or not intake.problems:
        said.append(_quoted("In reply to", clip(message.quote, QUOTE_LENGTH)))
    intake.text = "\n\n".join(filter(None, said))
    return intake


def _quoted(heading: str, text: str) -> str:
    return "\n> ".join([f"{heading}:", *text.splitlines()]) if text else ""


async def _fetch(platform: Platform, media: Media) -> bytes:
    name = literal(clip(media.name, 80))
    if media.size > attachments.MAX_BYTES:
        raise UserError(f"{name} is larger than the limit of 20 MB.")
    try:
        return await limited(platform.download(media), DOWNLOAD_SECONDS)
    except Exception as error:
        raise UserError(f"I could not fetch {name}. {literal(describe(error))}") from None


async def _hear(services: Services, platform: Platform, media: Media) -> str:
    import aiohttp

    settings = services.config.section("transcription")
    if not settings["url"]:
        raise UserError(
            "I cannot listen to voice notes yet. "
            "Name a speech server with `/config transcription.url URL`, or type it for now."
        )
    base = http.base_url(settings["url"], "transcription.url")
    url = base.removesuffix("/audio/transcriptions") + "/audio/transcriptions"
    form = aiohttp.FormData({"model": settings["model"]})
    kind = mimetypes.guess_type(media.name)[0]
    form.add_field("file", await _fetch(platform, media), filename=media.name, content_type=kind)
    try:
        async with (
            http.session(settings["key"], TRANSCRIBE_SECONDS) as session,
            session.post(url, data=form) as response,
        ):
            http.check(response, "transcription.key")
            heard: str = (await response.json(content_type=None))["text"].strip()
    except Exception as error:
        raise UserError(f"I could not turn that voice note into text. {describe(error)}") from None
    if not heard:
        raise UserError("I heard no words in that voice note.")
    return heard
