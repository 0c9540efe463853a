"""Runs the script of a finding as its own program, in a process that is watched for crashes and hangs."""

import dataclasses
import signal

from anfcheck.conformance.targets.hosted import script
from anfcheck.conformance.targets.hosted.process import Call, Process

RUNNER = """\
import runpy


def run():
    try:
        runpy.run_path({path!r}, run_name="__main__")
    except SystemExit as ending:
        if ending.code not in (0, 2, None):
            raise RuntimeError(f"the script ended with {{ending.code}}") from None
    finally:
        sys.stdout.flush()
    return []


def build():
    return run
"""


def bare_process(python, watch):
    """It has imported no compiler, so a script's own settings take effect."""
    limit = watch.compile_cpu_seconds * 2
    return Process(
        python, script.HEAD, dataclasses.replace(watch, compile_cpu_seconds=limit, compiles_in_first_call=True)
    )


def failure_of(process, path):
    """All that the script wrote, and how it ended; or nothing, if it did not fail."""
    process.load(script.module("", RUNNER.format(path=str(path)), "array", "buffer"))
    report = process.step(Call([], []))
    log = process.log()
    process.restart()
    if report.event == "step":
        return ""
    ending = {"raised": report.text, "ended": signal.Signals(-report.number).name if report.number < 0 else "ended"}
    return f"{log}\n{ending.get(report.event, 'hangs')}"
