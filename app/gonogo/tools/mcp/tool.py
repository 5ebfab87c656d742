"""One tool of an MCP server."""

import base64
import json

import mcp.types as types

from gonogo.journal.events import Exhibit
from gonogo.journal.messages import Image, ToolSchema
from gonogo.spec.base import Json
from gonogo.tools.base import Access, Context, Outcome, Tool
from gonogo.tools.images import as_image
from gonogo.tools.mcp.connection import Connection
from gonogo.tools.paging import both_ends
from gonogo.tools.schemas import COMBINERS, one_object, with_items

CALL_TIMEOUT_S = 600
_MAX_IMAGES = 5
_MAX_GUIDANCE_CHARS = 4000


class McpTool(Tool[Json]):
    # A server's own word that a tool only reads is not enough to repeat it unasked.
    effect = "other"

    def __init__(self, name: str, offered: types.Tool, connection: Connection) -> None:
        self._name, self._offered, self._connection = name, offered, connection
        if said := connection.scrubbed(connection.client.instructions or "").strip():
            self.guidance = f"The MCP server {connection.name} says: {said:.{_MAX_GUIDANCE_CHARS}}"

    @property
    def schema(self) -> ToolSchema:
        given, about = self._offered.input_schema, self._offered.description or self._offered.name
        if choices := {key: given[key] for key in COMBINERS if key in given}:
            about += f"\nThe arguments must also fit: {json.dumps(choices)}"
        return ToolSchema(self._name, about, with_items(one_object(given)))

    def parse(self, arguments: str) -> Json:
        try:
            value = json.loads(arguments.strip() or "{}")
        except (ValueError, RecursionError) as error:
            raise ValueError(f"The arguments are not valid JSON: {error}. Call again.") from None
        if not isinstance(value, dict):
            raise ValueError("The arguments must be one JSON object. Call again.")
        required = self._offered.input_schema.get("required") or ()
        if missing := [name for name in required if name not in value]:
            raise ValueError(f"Missing: {', '.join(missing)}. Call again with them.")
        return value

    def accesses(self, arguments: Json) -> list[Access]:
        return [Access("external", self._name)]

    def preview(self, arguments: Json, context: Context) -> list[Exhibit]:
        return [Exhibit("text", self._name, json.dumps(arguments, indent=2, ensure_ascii=False))]

    async def run(self, arguments: Json, context: Context) -> Outcome:
        connection = self._connection
        try:
            result = await connection.client.call_tool(
                self._offered.name, arguments, CALL_TIMEOUT_S
            )
        except Exception as error:  # The SDK passes on whatever its transport raised.
            why = connection.explain(error)
            return Outcome.error(f"{self._name} failed, and may have taken effect: {why}.")
        texts: list[str] = []
        images: list[Image] = []
        for block in result.content:
            match block:
                case types.TextContent(text=text):
                    texts.append(text)
                case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
                    texts.append(text)
                case types.ResourceLink():
                    texts.append(f"{block.name}: {block.uri}")
                case types.ImageContent() if context.sees_images and len(images) < _MAX_IMAGES:
                    try:
                        images.append(as_image(base64.b64decode(block.data)))
                    except ValueError as why:
                        texts.append(f"[An image is left out: {why}.]")
                case _:
                    texts.append(f"[Content of type {block.type} is left out.]")
        if not texts and result.structured_content is not None:
            texts.append(json.dumps(result.structured_content, ensure_ascii=False))
        text = connection.scrubbed("\n".join(texts))
        text = both_ends(text, "Ask the tool for less at a time.") or "[No text.]"
        return Outcome(text, bool(result.is_error), tuple(images), source=self._name)
