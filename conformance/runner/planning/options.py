"""The settings by name: one table for the command line, for pytest and for `[tool.anfcheck]`.

Every pytest run imports this, so it imports next to nothing.
"""

from typing import NamedTuple


class Option(NamedTuple):
    name: str
    metavar: str
    """Empty for a switch."""
    help: str
    default: str = ""
    repeatable: bool = False


OPTIONS = (
    Option("adapter", "NAME", "A built-in adapter, or a Python one as package.module:attribute."),
    Option("cmd", "COMMAND", "An adapter in any language. It is split as a shell would, and run without one."),
    Option("in-process", "", "Run a Python adapter without a child process, for a debugger. Hangs are not caught."),
    Option(
        "timeout",
        "SECONDS",
        "How long to wait for each reply; 0 for no limit. A built-in compiler has a longer default.",
        "10",
    ),
    Option("only", "GLOB", "Check only the properties whose ids match.", repeatable=True),
    Option("require", "GLOB", "Exit 2 unless every property that matches was judged.", repeatable=True),
    Option(
        "strict",
        "",
        "Also check malformed input, and fail on the defects of MindSpore that the rules tolerate.",
    ),
    Option("limit", "ID=NUMBER", "Fail where a measure goes above this number.", repeatable=True),
    Option("properties", "MODULE", "Import this module, which registers properties of your own.", repeatable=True),
    Option("known", "FILE", "Failures to expect, as written by `anfcheck accept`."),
    Option("regressions", "DIR", "A folder of repros to replay first."),
    Option("examples", "N", "Cases per family, in place of each family's own number."),
    Option("for", "DURATION", "Search for this long (90s, 10m, 2h), going on after failures."),
    Option("seed", "N|random", "The same seed gives the same cases.", "0"),
    Option("shard", "I/N", "Run part I of N, counting from 1."),
    Option("shrink-for", "DURATION", "The most time to spend shrinking one failure.", "30s"),
    Option("workers", "N|auto", "Worker processes, each with an adapter of its own.", "auto"),
    Option("tx", "SPEC", "A pytest-xdist worker, such as ssh=HOST or socket=HOST:PORT.", repeatable=True),
    Option("out", "DIR", "Where to write reports and repros.", "anfcheck-out"),
)

XDIST_OWNS = ("workers", "tx")
"""Under plain pytest, these are pytest-xdist's own `-n` and `--tx`."""
