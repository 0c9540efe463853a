"""Run generated programs three ways, and count the cases on which the answers differ."""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import click
import msgspec

from anfcheck.conformance.common import catalog
from anfcheck.conformance.formats.cases import store
from anfcheck.oracle.data import Refusal
from anfcheck.oracle.labels.lowering import lower
from anfcheck.oracle.labels.machine import Trap, execute
from anfcheck.oracle.runtime.linker import Network
from anfcheck.oracle.runtime.model import RunRequest
from anfcheck.properties.property import Violation
from anfcheck.strategies.choices import RandomChoices
from anfcheck.strategies.labels.operations import lower_request
from anfcheck.strategies.operation import Support
from anfcheck.strategies.programs.features import HIGHER_ORDER_FEATURES
from anfcheck.strategies.runtime.families import SCHEDULES
from anfcheck.strategies.runtime.operations import RUN_PROGRAM
from anfcheck.strategies.runtime.validate import expected
from exploration import Ending, explore

FIRST_ORDER = Support(tuple(name for name in RUN_PROGRAM.features if name not in HIGHER_ORDER_FEATURES))
PROPERTIES = [one for one in catalog.properties() if SCHEDULES in one.families and not one.id.endswith(".answers")]
EXPLORE_EVERY = 1000
EXPLORE_STATES = 5000


def on_the_network(request: RunRequest) -> Iterator[str]:
    try:
        outcome = [RUN_PROGRAM.reference(request)]
    except Refusal as refusal:
        yield f"the actor network fails: {refusal}"
        return
    for one in PROPERTIES:
        if isinstance(violation := one.judge(request, outcome), Violation):
            yield f"the actor network breaks {one.id}: {violation.required}, but {violation.seen}"


def on_the_label_machine(request: RunRequest) -> Iterator[str]:
    weights = request.program.weights
    for inputs, answer in zip(request.steps, expected(request).answers, strict=True):
        try:
            if (given := execute(lower(lower_request(request.program)), inputs, weights, 100_000_000)) != answer:
                yield f"the label machine gives {given}, and the interpreter {answer}"
        except (Trap, Refusal) as error:
            yield f"the label machine fails: {error}"
        weights = answer.weights


def under_every_schedule(request: RunRequest, totals: Counter[str]) -> Iterator[str]:
    exploration = explore(Network(request.program, request.delivery), EXPLORE_STATES)
    totals["explored to the end" if exploration.finished else "explored in part, which proves nothing"] += 1
    answer = expected(request).answers[0]
    for ending, schedule in exploration.endings.items():
        if ending != Ending(answer.values, answer.weights):
            yield f"the schedule {list(schedule)} ends in {ending}"


@click.command(help=__doc__)
@click.option(
    "--cases", default=100_000, type=click.IntRange(1), show_default=True, help="Cases to run all three ways."
)
@click.option("--seed", default=0, show_default=True)
@click.option("--out", default="anfcheck-out/soak", type=Path, show_default=True, help="Where differing cases go.")
def main(cases: int, seed: int, out: Path) -> None:
    totals = Counter({"differed": 0})
    features: Counter[str] = Counter()
    for number in count():
        # Every fifth program may be higher-order. The label machine cannot run those, so they come on top.
        support = RUN_PROGRAM.full_support if number % 5 == 0 else FIRST_ORDER
        request = SCHEDULES.build(RandomChoices(f"{seed}:{number}"), support)
        traits = list(SCHEDULES.features(request))
        features.update(traits)
        differences = list(on_the_network(request))
        if HIGHER_ORDER_FEATURES.keys().isdisjoint(traits):
            totals["ran three ways"] += 1
            differences += on_the_label_machine(request)
        else:
            totals["were higher-order, and ran two ways"] += 1
        if number % EXPLORE_EVERY == 0:
            differences += under_every_schedule(request, totals)
        if differences:
            totals["differed"] += 1
            out.mkdir(parents=True, exist_ok=True)
            (path := out / f"{seed}-{number}.json").write_bytes(msgspec.json.encode(store(SCHEDULES, request)))
            print(path, *differences, sep="\n  ", flush=True)
        if totals["ran three ways"] == cases:
            break
        if number % 5000 == 4999:
            print(f"{totals['ran three ways']:,} of {cases:,}; {totals['differed']} differed", flush=True)

    print(f"\n{number + 1:,} cases, seed {seed}, {time.process_time():.0f} s of CPU")
    for what, total in sorted(totals.items(), key=lambda item: -item[1]):
        print(f"{total:9,}  {what}")
    print("\nShare of cases with each feature")
    for feature, total in features.most_common():
        print(f"{total / (number + 1):9.1%}  {feature}")
    too_shallow = features["depth-2-live"] < (number + 1) / 2
    if too_shallow:
        print("\nFewer than half of the cases reach depth 2 with a value on a stack.")
    sys.exit(1 if totals["differed"] or too_shallow else 0)


if __name__ == "__main__":
    main()
