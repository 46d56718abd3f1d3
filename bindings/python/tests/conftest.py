import subprocess
import sys
import textwrap

import pytest
from hypothesis import HealthCheck, settings

# The same examples on every run. `--hypothesis-profile=long` looks for new ones.
untimed = settings(deadline=None, database=None, suppress_health_check=list(HealthCheck))
settings.register_profile("long", untimed, max_examples=2000, derandomize=False)
settings.register_profile("quick", untimed, max_examples=50, derandomize=True)
settings.load_profile("quick")


@pytest.fixture
def run_python():
    """Runs code in a new interpreter, which must succeed without complaint; gives its output."""

    def run(code, **options):
        command = [sys.executable, "-c", textwrap.dedent(code)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.strip()

    return run
