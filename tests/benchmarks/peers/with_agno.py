# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "agno==3.1.10",
#   "aiosqlite==0.22.1",
#   "openai[aiohttp]==3.77.0",
#   "sqlalchemy[asyncio]==2.1.10",
# ]
# ///
"""Agno: one shared agent on SQLite, saved when a task ends (the default).

Variant `turn` saves after every turn, as a crash-safe journal must.
"""

import common

# isort: split
import asyncio

from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.models.openai import OpenAIChat
from agno.run.agent import RunContentEvent, RunOutput
from openai import AsyncOpenAI, DefaultAioHttpClient

client = AsyncOpenAI(base_url=common.BASE_URL, http_client=DefaultAioHttpClient())
agent = Agent(
    model=OpenAIChat(id=common.MODEL, async_client=client),
    instructions=common.INSTRUCTIONS,
    tools=[common.read_file],
    db=SqliteDb(db_file="state.db"),
    checkpoint="tool-batch" if common.VARIANT == "turn" else "runs",
    telemetry=False,
)


async def run_task(task_id: str, prompt: str) -> str:
    output = ""
    async for event in agent.arun(prompt, session_id=task_id, stream=True, yield_run_output=True):
        if isinstance(event, RunContentEvent):
            common.deltas.add(event.content)
        elif isinstance(event, RunOutput) and event.messages:
            # `event.content` joins the text of all turns; pass on only the last.
            output = str(event.messages[-1].content)
    return output


async def main() -> None:
    async with client:
        await common.run_dag(run_task)
    common.deltas.report()


if __name__ == "__main__":
    asyncio.run(main())
