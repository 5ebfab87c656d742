"""Holds prose to the record: its quotations, its citations, and the figures that they vouch for."""

import re
from collections.abc import Iterator
from decimal import Decimal

from gonogo.engine.checks.evidence import normalised, observations
from gonogo.journal.state import RunState
from gonogo.spec.base import strings_in
from gonogo.spec.handoff import CLAIM_ID, Claim

_CODE = re.compile(r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)", re.DOTALL)
_QUOTATION = re.compile(
    r'(?<!\w)"([^"]+)"|„([^“”]+)[“”]|“([^”]+)”|«([^»]+)»|「([^」]+)」'
    r"|(?<!\w)['‘](\S(?:[^'‘’\n]|(?<=\w)['’](?=\w))*)['’](?!\w)|^ {0,3}>(.+)",
    re.MULTILINE,
)
_CITATION = re.compile(r"\[C\d+(?:[,;] ?C\d+)*\]")
# A citation after the full stop belongs to the sentence before it.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?![\s\[])|(?<=\d\])\s+(?=[A-Z])|\n\s*\n|\n(?= *[-*\d])")
_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?!\d)|\d+(?:\.\d+)?")
_NO_FIGURE = re.compile(
    r"(?i:\b(?:section|line|page|step)s? \d+(?:(?:-|–|, | and | to )\d+)*)"
    r"|\b[A-Za-z_][\w.:/-]*\d[\w.]*|^\s*\d+[.)] "
)
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve"


def prose_faults(state: RunState, prose: object) -> list[str]:
    """Of every text in `prose`. Code spans hold neither quotations nor figures."""
    texts = list(strings_in(prose))
    quotations = dict.fromkeys(each for text in texts for each in _quotations(text))
    seen = list(_seen(state)) if quotations else []
    faults = [
        f'"{each:.80}" is in nothing that the team read or ran.'
        for each in quotations
        if not _is_quoted(each, seen)
    ]
    sentences = (s for text in texts for s in _SENTENCE_END.split(_CODE.sub(" ", text)))
    return faults + [fault for each in sentences for fault in _citation_faults(state, each)]


def _quotations(text: str) -> Iterator[str]:
    masked = _CODE.sub(lambda span: "_" * len(span[0]), text)
    for found in _QUOTATION.finditer(masked):
        yield text[slice(*found.span(found.lastindex or 0))]


def _comparable(text: str) -> str:
    return re.sub(r"[`*\"']", "", normalised(text)).casefold()


def _seen(state: RunState) -> Iterator[tuple[str, str]]:
    """Each text, with the command that could have echoed it. The team's own words do not count."""
    yield _comparable(state.spec.launch.request), ""
    own = {write.path for write in state.written}
    # Such a program is given the agents' handoffs, and may repeat them.
    relays = {task.id for task in state.spec.mission.tasks if task.stdout == "handoff"}
    for task in (each for each in state.tasks.values() if each.id not in relays):
        for each in observations(state, task):
            # A search's hits also come file by file.
            is_mixed = each.source.startswith("grep ") and not each.is_command
            if not (is_mixed or each.source in relays or any(p in each.source for p in own)):
                yield _comparable(each.text), _comparable(each.source) * each.is_command


def _is_quoted(quotation: str, seen: list[tuple[str, str]]) -> bool:
    pieces = re.split(r"\[[^\]]*\]|\.\.\.|…", quotation)
    parts = [_comparable(each).strip(".,;:!?") for each in pieces]
    return any(all(p in text and not (p and p in echo) for p in parts) for text, echo in seen)


def _citation_faults(state: RunState, sentence: str) -> Iterator[str]:
    names = list(dict.fromkeys(CLAIM_ID.findall("".join(_CITATION.findall(sentence)))))
    if unknown := [name for name in names if name not in state.claims]:
        yield f"There is no claim {', '.join(unknown)}."
    elif names:
        known = [number for name in names for number in _numbers(state, state.claims[name].claim)]
        for figure in dict.fromkeys(_NUMBER.findall(_NO_FIGURE.sub(" ", sentence))):
            value, places = Decimal(figure.replace(",", "")), len(figure.partition(".")[2])
            if not any(abs(each - value) * 10**places <= Decimal("0.5") for each in known):
                yield f'{figure} is not in {" or ".join(names)}, which "{sentence:.80}" cites.'


def _numbers(state: RunState, claim: Claim) -> Iterator[Decimal]:
    text = claim.text
    for each in claim.evidence:
        if cited := state.claims.get(each.source.strip()):
            yield from _numbers(state, cited.claim)
        else:
            text += f" {each.source} {each.quote}"
    written = (*_NUMBER.findall(text), *_NUMBER.findall(text.replace(",", " ")))
    yield from (Decimal(each.replace(",", "")) for each in written)
    words = set(re.findall(r"[a-z]+", text.lower()))
    yield from (Decimal(number) for number, word in enumerate(_SMALL.split()) if word in words)
