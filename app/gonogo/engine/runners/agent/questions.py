"""`ask_user`: a few questions, each with a default."""

from itertools import zip_longest
from typing import cast

from pydantic import BaseModel, ConfigDict, Field

from gonogo.engine.gates.gates import Ask
from gonogo.engine.host.task_host import Job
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

    def accesses(self, arguments: Questions) -> list[Access]:
        return []

    async def run(self, arguments: Questions, context: Context) -> Outcome:
        job = cast(Job, context)
        task, subject = job.task, job.subject(job.call_id)
        questions = tuple(
            ev.Question(each.question, each.default, tuple(each.options or ()))
            for each in arguments.questions
        )
        earlier = [gate for gate in task.events(ev.GateOpened) if gate.subject != subject]
        left = job.agent.budget.max_questions - sum(len(gate.questions) for gate in earlier)
        if len(questions) > left:
            reason = f"You may ask {left} more. For the rest, choose a default and state it."
            return Outcome.error(reason, "max_questions")
        count = "a question" if len(questions) == 1 else f"{len(questions)} questions"
        labels = ("Take the defaults", "Decline to answer")
        ask = Ask(
            task.id, "question", subject, f"{task.agent} has {count}", (), *labels, (), questions
        )
        if job.spec.launch.unattended:
            job.live.gates.answer(job.live.gates.open(ask), go=True, by="--unattended")
        decision = await job.ask(ask)
        if not decision or not decision.go:
            note = decision.note if decision else ""
            return Outcome.error(
                f"The user did not answer, and did not accept your defaults. {note}"
            )
        lines = [
            f"{question.text}\n{'Answered' if answer else 'Assumed'}: {answer or question.default}"
            for question, answer in zip_longest(questions, decision.answers[: len(questions)])
        ]
        added = [f"The user adds: {decision.note}"] if decision.note else []
        return Outcome("\n\n".join([*lines, *added]), source="ask_user")
