"""The pytest plugin. In a run that does not use the suite, it adds its options and does nothing else."""

from pathlib import Path

import pytest

from ..planning.options import OPTIONS, XDIST_OWNS
from .names import JOB_KEY, SUITE, PropertiesOf


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("anfcheck", "anfcheck conformance suite (write --anfcheck-cmd=VALUE, with the =)")
    for option in OPTIONS:
        if option.name in XDIST_OWNS:
            continue
        flag = f"--anfcheck-{option.name}"
        if option.metavar:
            action = "append" if option.repeatable else "store"
            group.addoption(flag, action=action, metavar=option.metavar, help=option.help)
        else:
            group.addoption(flag, action="store_true", help=option.help)


@pytest.hookimpl(trylast=True)  # After Hypothesis has loaded its profile, and pytest-xdist has counted its workers.
def pytest_configure(config: pytest.Config) -> None:
    if config.pluginmanager.has_plugin("anfcheck-controller"):  # `anfcheck run` brings its own.
        return
    if hasattr(config, "workerinput"):
        if JOB_KEY in config.workerinput:
            from .session import join

            join(config, *config.workerinput[JOB_KEY])
    elif any(map(_names_the_suite, config.args)) and not config.option.help:
        from .session import start_under_pytest

        start_under_pytest(config)
    elif not config.option.help and any(str(word).startswith("--anfcheck-") for word in config.invocation_params.args):
        pytest.exit("anfcheck: its options need the suite; add --pyargs anfcheck.conformance", returncode=2)


@pytest.hookimpl(trylast=True)  # The suite, if it has started, has answered already.
def pytest_pycollect_makeitem(collector: pytest.Collector, obj: object) -> None:
    if isinstance(obj, PropertiesOf):
        raise collector.CollectError(f"anfcheck: these tests run only if the suite is named; add --pyargs {SUITE}")


def _names_the_suite(argument: str) -> bool:
    target = argument.partition("::")[0]
    here, path = Path(__file__).resolve().parents[2], Path(target).resolve()
    by_name = f"{SUITE}.".startswith(f"{target}.") or target.startswith(f"{SUITE}.test_")
    return by_name or path in (here.parent, here) or (path.parent == here and path.name.startswith("test_"))
