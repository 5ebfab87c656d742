"""One seed's run: an agent's random commands, then apply and undo, each judged against bash."""

import os
import random
import subprocess
from collections import Counter
from contextlib import ExitStack

from gonogo.journal.controls import Decide
from tests.nothing_lost.mishaps import Mishap, gonogo
from tests.nothing_lost.trees import Dice, check_set, differing, marks_in, read_tree
from tests.support.project import Project
from tests.support.provider import calls, submits

IN_PLACE = 'task = [{id = "build", agent = "w"}]'
APART = """
    task = [
        {id = "build", agent = "w", isolation = "worktree"},
        {id = "final", gate = "Apply?", needs = ["build"], apply = true},
    ]
"""
COMMANDS = 3


async def play(folder, seed):
    """Returns a count of what happened."""
    os.environ["GONOGO_HOME"] = str(folder / "home")
    with ExitStack() as stack:
        game = Game(folder, seed, stack)
        try:
            await (game.apart() if seed % 2 else game.in_place())
        except AssertionError as failure:
            failure.add_note("\n".join([f"seed {seed}:", *game.story]))
            raise
        return game.tally


class Game:
    def __init__(self, folder, seed, stack):
        self.folder, self.rng, self.has_mounts = folder, random.Random(seed), seed % 4 < 2
        self.dice, self.luck = Dice(self.rng), random.Random(f"mishaps {seed}")
        self.story, self.tally, self.twin = [], Counter(), folder / "twin"
        self.mishap, self.happened = None, folder / "happened"
        top = folder / "top"
        self.project = project = Project(top / self.rng.choice(["", "", "sub"]), stack)
        self.dice.fill(project.root)
        for args in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
            project.git("-C", top, *args)
        project.write(f"src/{self.dice.name()}", "file 0\nnot committed\n")
        self.dice.edit_as_user(project.root)
        project.agent("w", autonomy="auto", writes=["src/**"], on_failure={"retries": 0})
        project.mission('task = [{id = "wait", gate = "Go?"}]', "idle")

    def tree(self):
        return read_tree(self.project.root)

    def new_twin(self):
        subprocess.run(["rm", "-rf", self.twin], check=True)
        subprocess.run(["cp", "-a", self.project.root, self.twin], check=True)

    def cli(self, *args, mishap=None):
        self.mishap = mishap
        code = gonogo(self.project, list(args), self.has_mounts, mishap, self.happened)
        self.story.append(f"gonogo {args[0]}: {code}, with {mishap}")
        self.note_mishap()
        return code

    def note_mishap(self):
        """Says whether one has happened since the last call."""
        if not self.happened.exists():
            return False
        self.happened.rmdir()
        self.tally[self.mishap.kind] += 1
        self.story.append(f"the {self.mishap.kind} happened")
        if self.mishap.kind == "edit":
            assert self.mishap.line.encode() in marks_in(self.tree()), "the user's edit is lost"
        return True

    def mishaps_so_far(self):
        return self.tally["kill"] + self.tally["edit"] + self.tally["full disk"]

    def in_project(self, kind, steps):
        root, file = self.project.root, self.dice.small_file(self.project.root)
        return Mishap(kind, self.luck.randint(1, steps), root, file, self.dice.users_line())

    async def work(self, mission, script, *, repeats):
        """Until the run ends, or waits to be applied."""
        project, luck = self.project, self.luck
        project.mission(mission)
        project.serve({"w": script})
        self.run_id = await project.create(allow=["shell"])
        for attempt in range(30):
            mishaps = [None, Mishap("kill", luck.randint(1, 150), self.folder / "home")]
            mishaps += [Mishap("kill", luck.randint(1, 40), self.folder / "home")]
            if mission == IN_PLACE:
                mishaps += [self.in_project(kind, 40) for kind in ("kill", "kill", "edit")]
            self.cli(
                "resume",
                self.run_id,
                "--headless",
                mishap=luck.choice(mishaps) if attempt < 4 else None,
            )
            state = await project.state(self.run_id)
            gates = [each.opened for each in state.pending_gates]
            if state.has_ended or any(gate.task == "final" for gate in gates):
                return state
            for gate in gates:
                go = repeats if gate.kind == "recovery" else gate.kind == "tool"
                self.story.append(f"{gate.kind} gate, {go}: {gate.prompt}")
                await project.send(self.run_id, Decide(gate.gate, gate.digest, go))
        raise AssertionError("the run does not end")

    async def in_place(self):
        start, replies, due, failures = self.tree(), [], [], []

        def next_reply(asked):
            self.note_mishap()
            if due:
                before, by_bash, mishaps = due.pop()
                self.story.append(f"told: {asked.results[-1]}")
                has_arrived = check_set(before, by_bash, self.tree())
                is_excused = self.dice.may_be_refused or self.mishaps_so_far() > mishaps
                assert has_arrived or is_excused, "a harmless set was refused"
                # What a refused or cut command moved among ignored files is still in the checkout.
                self.dice.may_be_refused |= not has_arrived
                self.tally["arrived" if has_arrived else "refused"] += 1
            if asked.turn >= COMMANDS:
                return submits()
            if self.rng.random() < 0.3:
                self.story.append(f"the user edits {self.dice.edit_as_user(self.project.root)}")
                self.tally["user edits"] += 1
            self.new_twin()
            self.story.append(command := self.dice.command(self.twin))
            due.append((self.tree(), read_tree(self.twin), self.mishaps_so_far()))
            return calls(("shell", {"command": command}))

        def script(asked):
            try:
                if asked.turn == len(replies) and not failures:
                    replies.append(next_reply(asked))
            except Exception as failure:
                failures.append(failure)
            return submits() if failures else replies[min(asked.turn, len(replies) - 1)]

        state = await self.work(IN_PLACE, script, repeats=False)
        if failures:
            raise failures[0]
        assert state.status == "succeeded", state.reason
        await self.undo(start, is_exact=not (self.tally["user edits"] or self.tally["edit"]))

    async def apart(self):
        start = self.tree()
        self.new_twin()
        commands = [self.dice.command(self.twin) for _ in range(COMMANDS)]
        self.story += commands
        # A command whose outcome a kill left unknown is repeated, and must then do nothing.
        once = "test -e {0} || {{ {1}; touch {0}; }}"
        steps = [once.format(f"done-{n}.log", command) for n, command in enumerate(commands)]
        script = [*(calls(("shell", {"command": step})) for step in steps), *[submits()] * 9]
        state = await self.work(APART, script, repeats=True)
        assert self.tree() == start, "a task apart changed the project"
        if state.has_ended:
            assert self.dice.may_be_refused or state.status == "succeeded", state.reason
            self.tally["refused"] += 1
            return
        by_bash = read_tree(self.twin)
        edited = self.dice.edit_as_user(self.project.root) if self.rng.random() < 0.5 else None
        self.story.append(f"the user edits {edited}")
        before = self.tree()

        def is_applied():
            assert marks_in(before) - marks_in(start) <= marks_in(self.tree()), "an edit is lost"
            return check_set(before, by_bash, self.tree())

        has_arrived = await self.insist("apply", is_applied)
        is_excused = self.dice.may_be_refused or self.tally["edit"]
        assert has_arrived or is_excused or edited in differing(start, by_bash), "a false conflict"
        self.tally["arrived" if has_arrived else "refused"] += 1
        if has_arrived:
            await self.undo(before, is_exact=not self.tally["edit"])

    async def undo(self, start, *, is_exact):
        if self.luck.random() < 0.2:
            self.story.append(f"the user edits {self.dice.edit_as_user(self.project.root)}")
            is_exact = False
        before, edits = self.tree(), self.tally["edit"]

        def is_undone():
            now = self.tree()
            users = {mark for mark in marks_in(before) if mark.startswith(b"user")}
            lost = (marks_in(before) & marks_in(start) | users) - marks_in(now)
            assert not lost, f"lost by undo: {lost}"
            if is_exact and self.tally["edit"] == edits:
                assert now in (before, start), f"partly undone: {differing(now, start)}"
            return now != before or now == start

        has_changed = await self.insist("undo", is_undone)
        assert has_changed or not is_exact or self.tally["edit"] > edits, "nothing was undone"
        self.tally["undone"] += has_changed

    async def insist(self, verb, is_done):
        """With mishaps at first. After a kill, any run that starts in the project must mend it."""
        for kind in [*self.luck.choices(["kill", "kill", "kill", "full disk", "edit"], k=2), None]:
            mishap = kind and self.in_project(kind, 12 if kind == "full disk" else 50)
            code = self.cli(verb, self.run_id, mishap=mishap)
            if code == -9:
                other = await self.project.create(mission="idle")
                self.cli("resume", other, "--headless", mishap=self.in_project("kill", 15))
                self.cli("resume", other, "--headless")
            if is_done():
                return True
        return False
