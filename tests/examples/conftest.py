import shutil
import subprocess

import pytest


@pytest.fixture(scope="session")
def toolchain():
    for program in ("make", "g++"):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    probe = "#if !__has_include(<nlohmann/json.hpp>)\n#error\n#endif\n"
    if subprocess.run(["g++", "-E", "-x", "c++", "-"], input=probe, capture_output=True, text=True).returncode:
        pytest.skip("nlohmann/json.hpp is not installed; on Debian it is in nlohmann-json3-dev")
