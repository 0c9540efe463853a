"""The words after the slash in `--adapter NAME/WORD,WORD`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...common.errors import NoVerdict


@dataclass(frozen=True)
class Options:
    chosen: tuple[str, ...]
    """One word of each group."""
    fixed: Mapping[str, bool]
    """The spellings that are on, or off, whatever a case has drawn."""

    def spellings(self, drawn: Sequence[str]) -> tuple[str, ...]:
        return tuple(word for word in dict.fromkeys([*drawn, *self.fixed]) if self.fixed.get(word, True))


def parse(
    target: str, argument: str, groups: Sequence[Sequence[str]], spellings: Sequence[str], short: Mapping[str, str]
) -> Options:
    """`short` has the words that stand for several others."""
    words = {word for given in filter(None, argument.split(",")) for word in short.get(given, given).split(",")}
    chosen = tuple(next((word for word in group if word in words), group[0]) for group in groups)
    fixed = {word: word in words for word in spellings if (word in words) != (f"no-{word}" in words)}
    if not words.issubset([*chosen, *(word if on else f"no-{word}" for word, on in fixed.items())]):
        choices = "; ".join(" or ".join(group) for group in [*groups, *((word, f"no-{word}") for word in spellings)])
        takes = f"these options, with commas between them: {choices}" if choices else "no options"
        raise NoVerdict(f"there is no adapter {target}/{argument}. {target} takes {takes}")
    return Options(chosen, fixed)
