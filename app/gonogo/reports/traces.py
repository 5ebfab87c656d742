"""A run as OpenTelemetry spans, with the GenAI conventions. No prompt, reply or file is sent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import SpanKind, StatusCode, Tracer, set_span_in_context

from gonogo.journal import events as ev
from gonogo.journal.state import RunState, TaskState
from gonogo.spec.config.model import Model

BATCH_SPANS = 512
_PROVIDERS = {"gemini": "gcp.gemini"}
_OPERATION = "gen_ai.operation.name"


@dataclass
class _Span:
    name: str
    start: float
    end: float
    attributes: dict[str, Any]
    error: str | None = None
    kind: SpanKind = SpanKind.INTERNAL
    children: list["_Span"] = field(default_factory=list)


def send_traces(state: RunState, endpoint: str | None) -> int | None:
    """Returns how many spans the collector took, or None if it did not take them all."""
    made = InMemorySpanExporter()
    provider = TracerProvider(ALWAYS_ON, Resource.create({"service.name": "gonogo"}), False)
    provider.add_span_processor(SimpleSpanProcessor(made))
    _record(provider.get_tracer("gonogo"), _run_span(state), Context())
    spans = made.get_finished_spans()
    address = endpoint and endpoint.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"
    exporter = OTLPSpanExporter(address)
    try:
        batches = (
            spans[start : start + BATCH_SPANS] for start in range(0, len(spans), BATCH_SPANS)
        )
        took_all = all(exporter.export(batch) is SpanExportResult.SUCCESS for batch in batches)
    finally:
        exporter.shutdown()  # type: ignore[no-untyped-call]
    return len(spans) if took_all else None


def _record(tracer: Tracer, wanted: _Span, parent: Context) -> None:
    attributes = wanted.attributes | {"error.type": wanted.error}
    stated = {name: value for name, value in attributes.items() if value is not None}
    span = tracer.start_span(
        wanted.name, parent, wanted.kind, stated, None, int(wanted.start * 1e9)
    )
    if wanted.error:
        span.set_status(StatusCode.ERROR)
    for child in wanted.children:
        _record(tracer, child, set_span_in_context(span))
    span.end(int(wanted.end * 1e9))


def _run_span(state: RunState) -> _Span:
    name = state.spec.mission.name
    attributes = {
        _OPERATION: "invoke_workflow",
        "gen_ai.workflow.name": name,
        "gonogo.run.id": state.id,
        "gonogo.status": state.status,
        "gonogo.cost_usd": float(state.spent_usd),
        "gonogo.budget_usd": float(state.budget_usd),
    }
    error = "failed" if state.status == "failed" else None
    root = _Span(f"invoke_workflow {name}", state.started_at, state.at, attributes, error)
    chains = (*state.models.values(), state.spec.judge_models, state.spec.topic_models)
    models = {model.id: model for chain in chains for model in chain}
    tasks = (state.retired | state.tasks).values()
    tries = {task.id: list(_tries(state, task, models)) for task in tasks}
    for task in tasks:
        for span in tries[task.id]:
            parents = [
                each for each in tries.get(task.parent or "", ()) if each.start <= span.start
            ]
            (parents[-1] if parents else root).children.append(span)
    for gate in state.gates.values():
        facts = {"gonogo.task.id": gate.opened.task, "gonogo.status": gate.status}
        until = gate.closed_at or state.at
        root.children.append(_Span(f"gate {gate.opened.kind}", gate.opened_at, until, facts))
    return root


def _tries(state: RunState, task: TaskState, models: dict[str, Model]) -> Iterator[_Span]:
    records = task.transcript
    starts = [index for index, each in enumerate(records) if type(each.event) is ev.TaskStarted]
    for start, stop in zip(starts, [*starts[1:], len(records)], strict=False):
        own = records[start:stop]
        endings = ((at, event.status) for _, at, event in own if isinstance(event, ev.TaskEnded))
        end, status = next(endings, (own[-1].at, "running"))
        attributes: dict[str, Any] = {"gonogo.task.id": task.id, "gonogo.status": status}
        name = f"task {task.id}"
        if task.agent and not task.spec.for_each:
            name, model = f"invoke_agent {task.agent}", models.get(task.model or "")
            attributes |= {
                _OPERATION: "invoke_agent",
                "gen_ai.agent.name": task.agent,
                "gen_ai.conversation.id": f"{state.id}/{task.id}",
                "gen_ai.provider.name": model and _provider(model),
            }
        error = "failed" if status == "failed" else None
        yield _Span(name, own[0].at, end, attributes, error, children=list(_steps(own, models)))


def _provider(model: Model) -> str:
    name = model.dialect or model.family
    return _PROVIDERS.get(name, name)


def _steps(records: Sequence[ev.Record], models: dict[str, Model]) -> Iterator[_Span]:
    reserved: dict[int, tuple[float, ev.CallReserved]] = {}
    for _, at, event in records:
        if isinstance(event, ev.CallReserved):
            reserved[event.call] = at, event
        elif isinstance(event, ev.Replied | ev.CallFailed) and event.call in reserved:
            since, call = reserved[event.call]
            error = "call_failed" if isinstance(event, ev.CallFailed) else None
            attributes = _chat(call, event, models.get(call.model))
            yield _Span(f"chat {call.model}", since, at, attributes, error, SpanKind.CLIENT)
        elif isinstance(event, ev.ToolFinished):
            attributes = {
                _OPERATION: "execute_tool",
                "gen_ai.tool.name": event.tool,
                "gen_ai.tool.call.id": event.result.call_id,
            }
            error = "tool_error" if event.result.is_error else None
            yield _Span(f"execute_tool {event.tool}", at - event.elapsed_s, at, attributes, error)


def _chat(
    call: ev.CallReserved, outcome: ev.Replied | ev.CallFailed, model: Model | None
) -> dict[str, Any]:
    attributes: dict[str, Any] = {
        _OPERATION: "chat",
        "gen_ai.provider.name": model and _provider(model),
        "gen_ai.request.model": call.model,
        "gen_ai.request.max_tokens": call.max_output_tokens,
        "gonogo.purpose": call.purpose,
    }
    if isinstance(outcome, ev.CallFailed):
        return attributes | {"gonogo.cost_usd": float(outcome.unconfirmed_usd)}
    reply, usage = outcome.reply, outcome.usage
    stops = {"cut": "length", "refusal": "content_filter"}
    return attributes | {
        "gonogo.cost_usd": float(outcome.cost_usd),
        "gen_ai.response.finish_reasons": [
            stops.get(reply.stop, "tool_call" if reply.calls else "stop")
        ],
        "gen_ai.usage.input_tokens": usage and usage.prompt_tokens,
        "gen_ai.usage.output_tokens": usage and usage.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage and usage.cache_read_tokens,
        "gen_ai.usage.cache_creation.input_tokens": usage and usage.cache_write_tokens,
    }
