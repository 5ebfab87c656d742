"""What an audit's record amounts to: which claims and findings stand, and what was missed."""

import re
from collections import Counter
from collections.abc import Iterator

from audit_paths import without_local_paths
from handoffs import FOLDED_BELOW, Json, counted, field, listed, place_of, rows
from markup import code, shortened, text

WORK = {
    "T0": "Framing",
    "T1": "Corpus",
    "T2": "Literature",
    "T3": "Open source",
    "T4": "First principles",
    "T5": "Mathematics",
    "T6": "Baseline",
    "design": "Design proposals",
    "T7": "Test plan",
    "review": "Review of the test plan",
    "T8": "New tests",
    "T9": "Validation",
    "T10": "The lead's report",
    "T11": "Check of the report",
}
CITATION = re.compile(r"\[C\d+(?:[,;] ?C\d+)*\]")


class Audit:
    def __init__(self, run: Json) -> None:
        self.run = run
        self.claims = {c["id"]: c for c in sorted(run["claims"], key=lambda c: int(c["id"][1:]))}
        self.folder = f"docs/audit/{run['run']['id']}"
        self.is_quick = run["params"]["mode"] == "quick"
        self.is_led = self.has_finished("T10")
        # Only the prose of a lead that finished has been looked up.
        self.prose: Json = (self.is_led and field(self.task("T10"), "report")) or {}
        rulings = (*self.rows("T9.rulings"), *self.rows("T11.rulings"))
        self.rulings = {text(row.get("claim")).strip("[]"): row for row in rulings}

    def task(self, name: str) -> Json:
        task: Json = self.run["tasks"].get(name, {"status": "pending", "summary": ""})
        return task

    def has_finished(self, name: str) -> bool:
        return bool(self.task(name)["status"] == "succeeded")

    def rows(self, path: str) -> list[Json]:
        task, name = path.split(".")
        return rows(self.task(task), name)

    def texts(self, path: str) -> list[str]:
        task, name = path.split(".")
        return [text(each) for each in listed(field(self.task(task), name))]

    def shortened(self, value: object, limit: int) -> str:
        """A path that was cut could no longer be recognised."""
        return shortened(without_local_paths(str(value or ""), self.run), limit)

    def standing(self, name: str) -> str:
        """The check's verdict on a claim, unless the validator found worse."""
        if not (claim := self.claims.get(name)):
            return "no such claim"
        if claim["verdict"] != "verified":
            return str(claim["verdict"])
        ruling = self.rulings.get(name, {}).get("ruling")
        if ruling in ("overstated", "unsupported", "refuted"):
            return str(ruling)
        sources = [each["source"].strip() for each in claim["claim"]["evidence"]]
        # A quote of the team's own words is found, and shows nothing.
        is_circular = all(self.folder in each or each == "matrix" for each in sources)
        is_undercut = any(self.standing(s) != "verified" for s in sources if s in self.claims)
        return "unsupported" if is_circular or is_undercut else "verified"

    def is_supported(self, passage: object) -> bool:
        cited = re.findall(r"C\d+", "".join(CITATION.findall(str(passage))))
        return any(self.standing(name) == "verified" for name in cited)

    def tally(self) -> str:
        counts = Counter(map(self.standing, self.claims)).most_common()
        parts = ", ".join(f"{count} {standing}" for standing, count in counts)
        return f"{counted(len(self.claims), 'claim')}{': ' * bool(parts)}{parts}."

    def findings(self) -> list[Json]:
        """Gravest first. One from after the matrix is numbered last, so that no number moves."""
        validator = self.task("T9")
        gone = [*listed(field(validator, "refuted_findings"))]
        gone += listed(field(validator, "replaced_findings"))
        # The review's own findings are about the test plan.
        makers = [self.task(name) for name in WORK if name not in ("review", "T10", "T11")]
        makers += [*self.delegates("T0"), *self.delegates("review")]

        def ranked(tasks: list[Json]) -> list[Json]:
            found = (each for task in tasks for each in task.get("findings", []))
            kept = (f for f in found if f["severity"] >= FOLDED_BELOW and f["title"] not in gone)
            return sorted(kept, key=lambda each: -each["severity"])

        found = [*ranked(makers), *ranked(self.delegates("T10"))]
        numbered = [each | {"id": f"F{n}"} for n, each in enumerate(found, start=1)]
        return sorted(numbered, key=lambda each: -each["severity"])

    def delegates(self, name: str) -> list[Json]:
        return listed(self.task(name).get("delegates"))

    def coverage(self) -> Iterator[tuple[str, str, str]]:
        """Each axis, whether it was covered, and with what result."""
        results = {row["axis"]: row["result"] for row in self.prose.get("coverage", [])}
        for row in self.rows("T0.assignments"):
            axis = str(row.get("axis"))
            if self.is_supported(result := results.get(axis, "")):
                yield axis, "covered", result
            elif row.get("owner") == "nobody":
                yield axis, "left out", str(row.get("question"))
            else:
                yield axis, "not covered" if self.is_led else "not assessed", result

    def corpus(self) -> list[Json]:
        """Each file that the survey listed, whether or not the researcher mentioned it."""
        surveyed = listed(field(self.task("survey"), "files"))
        found = [{"path": path, "status": "not examined"} for path in surveyed]
        found += [row for row in self.rows("T1.files") if "path" in row]
        places = {place_of(self.run, str(row["path"])): row for row in found}
        return [row | {"path": str(place)} for place, row in places.items()]

    def gaps(self) -> list[str]:
        survey = self.task("survey")
        found = [text(field(survey, "gap"))]
        if self.is_quick:
            found.append("Quick mode leaves out literature, open source and new tests.")
        elif not field(survey, "has_web"):
            found.append("The web was not granted: no literature or open source was read.")
        for name, work in WORK.items():
            if (task := self.task(name))["status"] in ("failed", "cancelled"):
                why = text(self.shortened(task["reason"], 300)).rstrip(".")
                found.append(f"{work} ({name}) did not finish: {why}.")
        if not self.is_quick and self.task("T8")["status"] == "skipped":
            found.append(f"No tests were written: {self._why_no_tests()}.")
        if missed := [text(axis) for axis, how, _ in self.coverage() if how == "not covered"]:
            found.append(f"No claim that stands covers: {', '.join(missed)}.")
        return list(filter(None, [*found, *self._corpus_gaps(), *self._web_gaps()]))

    def _why_no_tests(self) -> str:
        if (gate := self.task("go"))["status"] == "failed":
            return f"the plan got a {text(gate['reason'])}"
        is_rejected = field(self.task("review"), "test_plan") == "rejected"
        return "the lead rejected the plan" if is_rejected else "there was no approved plan"

    def _corpus_gaps(self) -> Iterator[str]:
        for status in ("unreadable", "not examined"):
            paths = [code(row["path"]) for row in self.corpus() if row.get("status") == status]
            more = f", and {len(paths) - 10} more (appendix E)" * (len(paths) > 10)
            if paths:
                yield f"Corpus files {status}: {', '.join(paths[:10])}{more}."

    def _web_gaps(self) -> Iterator[str]:
        """From the calls that were made, whatever the agents say of them."""
        none: Json = {"worked": 0, "failed": []}
        for name in ("T2", "T3"):
            calls = self.task(name).get("calls", {})
            searches, pages = (calls.get(tool, none) for tool in ("web_search", "web_fetch"))
            if failed := searches["failed"]:
                share = f"{len(failed)} of {len(failed) + searches['worked']} web searches failed"
                why = failed[0].removesuffix(" Try another `source`.")
                yield f"{WORK[name]}: {share}. {text(why)}"
            elif self.has_finished(name) and not searches["worked"]:
                yield f"{WORK[name]}: no web search was made."
            if pages["failed"] and not pages["worked"]:
                yield f"{WORK[name]}: no page could be opened."
        if self.task("T2").get("calls", {}).get("web_search", none)["worked"]:
            searched = text([row.get("language") for row in self.rows("T2.searches")]).casefold()
            languages = map(text, self.run["params"]["languages"])
            if missed := [each for each in languages if each.casefold() not in searched]:
                yield f"No search was reported in {', '.join(missed)}."
