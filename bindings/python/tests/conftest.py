import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def run_python():
    """Runs code in a new interpreter, which must succeed without complaint; gives its output."""

    def run(code, **options):
        command = [sys.executable, "-c", textwrap.dedent(code)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.strip()

    return run
