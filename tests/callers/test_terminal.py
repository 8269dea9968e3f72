"""Output on a pseudo-terminal."""

import contextlib
import os
import pty
import select
import subprocess
import termios

import pytest


def test_long_run_shows_progress(fleet):
    master_fd, terminal_fd = pty.openpty()
    termios.tcsetwinsize(terminal_fd, (24, 100))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": terminal_fd}
    # The run lasts for as long as its input stays open.
    with subprocess.Popen(["cubfn", "--dir=-", "list"], env={**os.environ, "TERM": "xterm"}, **pipes) as run:
        output = b""
        while b"Reading the fleet" not in output:
            assert len(output) < 100_000 and select.select([master_fd], [], [], 60)[0], output
            output += os.read(master_fd, 4096)
        report, _ = run.communicate((fleet / "prod-usw2/cluster.yaml").read_bytes())
    assert b"prod-usw2" in report and b"Reading" not in report


def run_on_terminal(arguments, width, variables=None):
    """Return the lines that cubfn writes to a terminal of `width` columns."""
    master_fd, terminal_fd = pty.openpty()
    termios.tcsetwinsize(terminal_fd, (24, width))
    environment = {**os.environ, "NO_COLOR": "1", "COLUMNS": "", **(variables or {})}
    output = b""
    with subprocess.Popen(["cubfn", *arguments], env=environment, stdout=terminal_fd, stderr=subprocess.DEVNULL):
        os.close(terminal_fd)
        # Linux reports the end of a pseudo-terminal's output as EIO.
        with contextlib.suppress(OSError):
            while chunk := os.read(master_fd, 4096):
                output += chunk
    os.close(master_fd)
    return output.decode().splitlines()


def run_on_pipe(arguments, variables=None):
    environment = {**os.environ, **(variables or {})}
    command = ["cubfn", *arguments, "-o", "table"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False).stdout.splitlines()


@pytest.mark.parametrize("command", [["findings"], ["snapshot"], ["get", "prod-usw2"], ["function", "list"]])
def test_tables_fit_the_terminal_and_keep_their_text(fleet, command):
    arguments = ["--dir", fleet, *command]
    piped, fitted = run_on_pipe(arguments), run_on_terminal(arguments, 80)
    assert max(map(len, piped)) > 80
    # A sentence below a table is left for the terminal to wrap.
    assert all(len(line) <= 80 for line in fitted if "  " in line)
    assert sorted("".join("".join(fitted).split())) == sorted("".join("".join(piped).split()))


def test_columns_variable_applies_only_to_a_terminal():
    arguments = ["function", "list"]
    assert run_on_terminal(arguments, 200, {"COLUMNS": "70"}) == run_on_terminal(arguments, 70)
    assert run_on_pipe(arguments, {"COLUMNS": "70"}) == run_on_terminal(arguments, 1000)
