"""`ask_user`: a few questions, each with a default."""

from itertools import zip_longest

from pydantic import BaseModel, ConfigDict, Field

from gonogo.engine.gates.request import GateRequest
from gonogo.engine.host.task_host import TaskHost
from gonogo.journal import events as ev
from gonogo.tools.arguments import TypedTool
from gonogo.tools.base import Access, Context, Outcome


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    question: str = Field(min_length=1)
    default: str = Field(min_length=1, description="What you will assume without an answer")
    options: list[str] | None = None


class Questions(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    questions: list[Question] = Field(min_length=1)


class AskUser(TypedTool[Questions]):
    name = "ask_user"
    description = "Ask the user what the project cannot tell you. It is not a way to get approval."
    Arguments = Questions
    is_timed = False

    def __init__(self, host: TaskHost) -> None:
        self._host = host

    def accesses(self, arguments: Questions) -> list[Access]:
        return []

    async def run(self, arguments: Questions, context: Context) -> Outcome:
        host = self._host
        task, subject = host.task, host.task.subject(context.call_id)
        questions = tuple(
            ev.Question(each.question, each.default, tuple(each.options or ()))
            for each in arguments.questions
        )
        earlier = [gate for gate in task.events(ev.GateOpened) if gate.subject != subject]
        left = host.agent.budget.max_questions - sum(len(gate.questions) for gate in earlier)
        if len(questions) > left:
            reason = f"You may ask {left} more. For the rest, choose a default and state it."
            return Outcome.error(reason, "max_questions")
        count = "a question" if len(questions) == 1 else f"{len(questions)} questions"
        labels = ("Take the defaults", "Decline to answer")
        prompt = f"{task.agent} has {count}"
        request = GateRequest(task.id, "question", prompt, (), *labels, questions=questions)
        decision = await host.ask(subject, request)
        if not decision.go:
            said = "The user did not answer, and did not accept your defaults."
            return Outcome.error(f"{said} {decision.note}")
        lines = [
            f"{question.text}\n{'Answered' if answer else 'Assumed'}: {answer or question.default}"
            for question, answer in zip_longest(questions, decision.answers[: len(questions)])
        ]
        added = [f"The user adds: {decision.note}"] if decision.note else []
        return Outcome("\n\n".join([*lines, *added]), source="ask_user")
