"""The pairs of features that never meet in one case of the default run. A bug that needs both would be missed."""

from collections import Counter, defaultdict
from itertools import combinations

import click

from anfcheck.conformance.common import catalog
from anfcheck.conformance.runner.trials.generation import Search, batches
from anfcheck.strategies.components import COMPONENTS
from anfcheck.strategies.family import AnyFamily


def feature_sets(family: AnyFamily, seed: int) -> list[list[str]]:
    support = family.operation.full_support
    searches = (Search(family, support, seed, batch) for batch in batches(family, support, None))
    return [sorted(set(family.features(one.case))) for search in searches for one in search.cases()]


@click.command(help=__doc__)
@click.argument("components", nargs=-1, type=click.Choice(COMPONENTS))
@click.option("--seed", default=0)
def main(components: tuple[str, ...], seed: int) -> None:
    cases: dict[str, list[list[str]]] = defaultdict(list)
    for family in catalog.families(catalog.properties(*components)):
        if family.examples:
            cases[family.operation.name] += feature_sets(family, seed)
    for operation, sets in cases.items():
        alone = Counter(name for names in sets for name in names)
        met = {pair for names in sets for pair in combinations(names, 2)}
        pairs = list(combinations(sorted(alone), 2))
        apart = [pair for pair in pairs if pair not in met]
        print(f"{operation}: {len(pairs) - len(apart):,} of {len(pairs):,} pairs meet in {len(sets):,} cases")
        for one, other in apart:
            print(f"  never: {one} ({alone[one]} cases) with {other} ({alone[other]})")


if __name__ == "__main__":
    main()
