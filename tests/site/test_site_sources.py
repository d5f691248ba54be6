"""The commands that the site shows beside an operator's benchmark file."""

import shlex

import pytest

from uwgpu_web_server.site.sources import Source


@pytest.mark.parametrize(
    ("name", "argument"),
    [("plain.py", "plain.py"), ("R&D (old).py", '"R&D (old).py"'), ("$HOME.py", "'$HOME.py'")],
)
def test_a_name_is_quoted_for_as_many_shells_as_can_be(name, argument, tmp_path):
    (tmp_path / name).touch()
    (command,) = Source.of(tmp_path / name, 1).commands
    assert command == f"uwgpu run {argument}" and shlex.split(command)[-1] == name
