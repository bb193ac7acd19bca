"""Cards and their files, made without any of the module's own code."""

import base64
import io
import json
import struct
import zipfile
import zlib

from PIL import Image

V1 = {
    "name": "Moss",
    "description": "{{char}} keeps a lighthouse for <USER>.",
    "personality": "gruff ☕",
    "scenario": "A foggy night.",
    "first_mes": "Who goes there, {{user}}?",
    "mes_example": "<START>\r\n{{char}}: Mind the gulls.",
    "talkativeness": "0.5",
}


def v2(**data):
    fields = {**V1, "extensions": {"other/app": {"depth": [4, None]}}, "character_version": 1.1}
    return {"spec": "chara_card_v2", "spec_version": "2.0", "category": None, "data": fields | data}


def v3(**data):
    fields = {"nickname": "Mossy", "group_only_greetings": [], "from_the_future": True} | data
    return v2(**fields) | {"spec": "chara_card_v3", "spec_version": "3.1"}


def book(*entries, **settings):
    plain = {"enabled": True, "insertion_order": 0, "extensions": {}}
    return {"entries": [plain | entry for entry in entries], "extensions": {}, **settings}


def picture(kind="PNG", colour="teal", size=(40, 60)):
    Image.new("RGB", size, colour).save(output := io.BytesIO(), kind)
    return output.getvalue()


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def encoded(card):
    return base64.b64encode(json.dumps(card, ensure_ascii=False).encode())


def png(*extra, late=False, **cards):
    """With `late`, the card comes after the image data, as in most published files."""
    image = picture()
    texts = [chunk(b"tEXt", key.encode() + b"\0" + encoded(card)) for key, card in cards.items()]
    at = -12 if late else 33
    return image[:at] + b"".join([*texts, *extra]) + image[at:]


def charx(files):
    with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, json.dumps(content) if isinstance(content, dict) else content)
    return output.getvalue()


def card_in(path, key="chara"):
    if path.suffix == ".png":
        with Image.open(path) as image:
            return json.loads(base64.b64decode(image.text[key]))
    if path.suffix == ".charx":
        with zipfile.ZipFile(path) as archive:
            return json.loads(archive.read("card.json"))
    return json.loads(path.read_bytes())


async def bring(wick, content):
    path = wick.home.parent / "a card"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return await wick.turn(f'/character import "{path}"')


async def play(wick, card, *modules, **options):
    """Start Wick and a story with `card`. Gives the greeting."""
    await wick.start("characters", *modules, **options)
    assert (await bring(wick, card)).reply == "Imported Moss."
    return await wick.say("/character moss")
