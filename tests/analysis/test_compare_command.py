"""`uwgpu compare`, as a process."""

import pytest
from markdown_it import MarkdownIt

from support.cli import uwgpu
from support.runs import grid, result, run, saved


@pytest.fixture
def files(tmp_path):
    base = run(
        result(1, "up"), result(1, "down"), result([1, 1.1, 1.2], "noisy"), result(1, "gone")
    )
    new = run(result(0.5, "up"), result(2, "down"), result(1.1, "noisy"), driver="580")
    return saved(tmp_path, base=base, new=new)


def test_the_table_and_the_gate(files):
    output = uwgpu("compare", *files).stdout
    rows = [" ".join(line.split()) for line in output.splitlines()]
    assert "up 1.00 MB/s 2.00 MB/s 2.000x (2.000 to 2.000) faster" in rows
    assert {"driver: none -> 580", "Only in BASE:", "gone: 1.00 MB/s"} <= set(rows)
    assert rows[-1] == "1 faster, 1 slower, 0 same, 1 unclear, 1 only in BASE"
    gated = uwgpu("compare", *files, "--fail-over", "5%", status=1).stdout
    assert "down: at least 50.0% slower\n  gone: was ok, is now missing" in gated
    assert gated.endswith("2 failed at --fail-over 5\n")


def test_a_newly_wrong_result_fails_the_gate_though_nothing_has_a_rate(tmp_path):
    files = saved(tmp_path, base=run(result(status="skipped")), new=run(result(status="wrong")))
    assert "is now wrong" in uwgpu("compare", *files, "--fail-over", 5, status=1).stdout


def test_a_wrong_result_fails_the_gate_without_any_pair(tmp_path):
    broken = result(status="wrong", benchmark="other", reason="unwritten")
    files = saved(tmp_path, base=run(result()), new=run(broken))
    output = uwgpu("compare", *files, "--fail-over", 5, status=1).stdout
    assert "other: wrong (part of the output was never written)" in output


def test_markdown_is_utf_8_in_any_locale(files):
    done = uwgpu("compare", *files, "--markdown", env={"PYTHONIOENCODING": "cp1252"})
    assert done.stdout.startswith("### µwgpu")


def test_a_file_saved_by_powershell_reads_the_same(files):
    clean = uwgpu("compare", *files).stdout
    for path, encoding in zip(files, ("utf-16", "utf-8-sig"), strict=True):
        path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert uwgpu("compare", *files).stdout == clean


def test_bad_input_names_its_cause(files):
    base, new = files
    assert "such as 5" in uwgpu("compare", *files, "--fail-over", "five", status=2).stderr
    run(result(1, "up", version=2)).save(new)
    assert "no pair to compare: up: version 1 -> 2" in uwgpu("compare", *files, status=2).stderr
    run(result(status="skipped")).save(new)
    assert "has a rate" in uwgpu("compare", new, new, "--fail-over", 5, status=2).stderr
    new.write_bytes(base.read_bytes()[:200])
    assert "new.json: it is truncated" in uwgpu("compare", *files, status=2).stderr


def test_markdown_folds_the_unchanged_and_keeps_text_as_text(tmp_path):
    odd = "<b>a|b</b> `@octocat` [x](y) \x1b[2J\nend"
    same = grid(n=range(30))
    files = saved(
        tmp_path,
        base=run(*same, result(1, params={"n": odd})),
        new=run(*same, result(2, params={"n": odd}), device="www.example.org"),
    )
    assert "\x1b" not in uwgpu("compare", *files).stdout
    page = MarkdownIt().enable("table").render(uwgpu("compare", *files, "--markdown").stdout)
    shown, folded = page.split("<details><summary>30 with no clear change")
    assert (shown.count("<tr>"), folded.count("<tr>")) == (2, 31)
    assert "<code>n=&lt;b&gt;a|b&lt;/b&gt; `@octocat` [x](y) \ufffd[2J end</code>" in shown
    assert "<code>device: Test GPU -&gt; www.example.org</code>" in folded
