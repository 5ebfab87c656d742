"""Which of the files that git ignores a task means to write."""

from collections.abc import Iterable

from gonogo.spec.globs import fixed_part, matches
from gonogo.workspace.checkout.checkout import Checkout
from gonogo.workspace.checkout.layout import ANY_NAME


def naming_ignored_files(checkout: Checkout, patterns: Iterable[str]) -> list[str]:
    """`web/**` means the sources there, and not `web/dist`. `gen/**` can only mean `gen`."""

    def covers_sources(pattern: str) -> bool:
        inside = "/".join([*fixed_part(pattern), ANY_NAME])
        return matches(inside, [pattern]) and not checkout.ignored(
            [checkout.store.layout.prefix + inside]
        )

    return [pattern for pattern in patterns if not covers_sources(pattern)]
