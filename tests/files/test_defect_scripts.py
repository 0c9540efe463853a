"""The scripts under examples/ that show a planner's defect without anfcheck still do."""

import importlib.util
import subprocess
import sys

import pytest

from support import CHECKOUT


@pytest.mark.parametrize(
    ("needs", "script", "told"),
    [
        ("executorch", "executorch/second_cond_overwrites_first", ["[-3.0, -15.0], seen [0.0, 0.0]"]),
        ("executorch", "executorch/greedy_asserts_on_small_alignment", ["specs are not sorted"]),
        ("executorch", "executorch/arena_of_a_subgraph_is_lost", ["[0, 64]", "Failed to load method"]),
        ("tflite_micro", "vela/subgraphs_overwrite_live_tensors", ["30.0, seen 36.0"]),
        ("tflite_micro", "vela/condition_overwrites_loop_state", ["96.0, seen 384.0"]),
    ],
)
def test_a_script_shows_its_defect(needs, script, told):
    if not importlib.util.find_spec(needs):
        pytest.skip(f"{needs} is not installed; ci/planners runs this")
    command = [sys.executable, "-B", CHECKOUT / "examples" / f"{script}.py"]
    ran = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert ran.returncode == 1 and [words for words in told if words not in ran.stdout] == []
