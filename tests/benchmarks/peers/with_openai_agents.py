# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "openai-agents==0.30.0",
#   "openai[aiohttp]==3.77.0",
# ]
# ///
"""OpenAI Agents SDK: Chat Completions model, one SQLiteSession per task."""

import common

# isort: split
import asyncio

from openai import AsyncOpenAI, DefaultAioHttpClient

from agents import (
    Agent,
    ModelSettings,
    OpenAIChatCompletionsModel,
    Runner,
    SQLiteSession,
    function_tool,
)

client = AsyncOpenAI(base_url=common.BASE_URL, http_client=DefaultAioHttpClient())
agent = Agent(
    name="worker",
    instructions=common.INSTRUCTIONS,
    model=OpenAIChatCompletionsModel(common.MODEL, client),
    model_settings=ModelSettings(include_usage=True),
    tools=[function_tool(common.read_file)],
)


async def run_task(task_id: str, prompt: str) -> str:
    history = SQLiteSession(task_id, "state.db")
    try:
        result = Runner.run_streamed(agent, prompt, session=history, max_turns=common.MAX_CALLS)
        async for event in result.stream_events():
            if (
                event.type == "raw_response_event"
                and event.data.type == "response.output_text.delta"
            ):
                common.deltas.add(event.data.delta)
        return str(result.final_output)
    finally:
        history.close()


async def main() -> None:
    async with client:
        await common.run_dag(run_task)
    common.deltas.report()


if __name__ == "__main__":
    asyncio.run(main())
