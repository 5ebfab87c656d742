# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "langchain==1.7.1",
#   "langchain-openai==1.8.11",
#   "langgraph==1.3.6",
#   "langgraph-checkpoint-sqlite==3.2.0",
#   "openai[aiohttp]==3.77.0",
# ]
# ///
"""LangGraph: one graph node per task, each running a `create_agent` subgraph.

AsyncSqliteSaver checkpoints every step, in the background (the default).
Variant `delta` keeps messages in the beta DeltaChannel instead of full snapshots.
"""

import common

# isort: split
import asyncio
import operator
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, TypedDict

from langchain.agents import AgentState, create_agent
from langchain_core.messages import AIMessageChunk, AnyMessage, HumanMessage
from langchain_openai import ChatOpenAI
from langgraph.channels import DeltaChannel
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, StateGraph
from openai import DefaultAioHttpClient


def append(state: list[AnyMessage], writes: Sequence[list[AnyMessage]]) -> list[AnyMessage]:
    return state + [message for write in writes for message in write]


class DeltaState(AgentState[Any]):
    messages: Annotated[list[AnyMessage], DeltaChannel(append)]


class State(TypedDict):
    outputs: Annotated[dict[str, str], operator.or_]


http = DefaultAioHttpClient()
agent = create_agent(
    ChatOpenAI(
        model=common.MODEL,
        base_url=common.BASE_URL,
        stream_usage=True,
        http_async_client=http,
    ),
    tools=[common.read_file],
    system_prompt=common.INSTRUCTIONS,
    state_schema=DeltaState if common.VARIANT == "delta" else None,
)


async def run_task(task: common.Task, state: State) -> State:
    prompt = HumanMessage(common.prompt_for(task, state["outputs"]))
    result = await agent.ainvoke({"messages": [prompt]})
    return {"outputs": {task["id"]: result["messages"][-1].content}}


async def main() -> None:
    builder = StateGraph(State)
    for task in common.TASKS:
        builder.add_node(task["id"], partial(run_task, task))
    for task in common.TASKS:
        builder.add_edge(task["needs"] or START, task["id"])
    async with http, AsyncSqliteSaver.from_conn_string("state.db") as saver:
        async for _, (message, _) in builder.compile(checkpointer=saver).astream(
            {"outputs": {}},
            {"configurable": {"thread_id": "bench"}, "recursion_limit": 10_000},
            stream_mode="messages",
            subgraphs=True,
        ):
            if isinstance(message, AIMessageChunk):
                common.deltas.add(message.content)
    common.deltas.report()


if __name__ == "__main__":
    asyncio.run(main())
