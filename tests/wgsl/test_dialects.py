"""Our templates, the C preprocessor, and what each says on meeting another dialect."""

import pickle

import pytest

import uwgpu
from support.kernels import HOSTS, measure
from uwgpu.errors import WorkloadError, explain
from uwgpu.wgsl.module import parse


@pytest.mark.parametrize(
    ("template", "wanted"),
    [
        (
            "#for i in range(n)\n  #if i\nx${i * 2} = {};\n  #else\nfirst;\n  #end\n#end",
            "first;\nx2 = {};\nx4 = {};",
        ),
        ("#if n\n#elif 1\nB\n#else\n#end\n#for _ in range(n)\n#end\nA", "A"),
        ("#if not n // the slow path\nA\n#else // why\nB\n#end /* n */", "B"),
        ("#let half = n // 2\n#if n // 4\nA\n#end\n${n // 2 + half} // ${n}", "2 // ${n}"),
        ("/* ${a} /* */ ${b} */ ${n}", "/* ${a} /* */ ${b} */ 3"),
    ],
)
def test_a_template_is_filled_in(template, wanted):
    assert uwgpu.render(template, n=3) == wanted + "\n"


@pytest.mark.parametrize(
    "wgsl", ['fn f() { } // "#" \\n $', "// by ${HOST} /*\nfn f() {}", "/*\n#if OLD\n#define X\n*/"]
)
def test_plain_wgsl_passes_a_template_unchanged(wgsl):
    assert uwgpu.render(wgsl) == wgsl + "\n"


@pytest.mark.parametrize(
    ("read", "text", "words"),
    [
        (uwgpu.render, "\n#for i in range(2)\nx", "line 2: this #for or #if has no #end"),
        (uwgpu.render, "#end", "line 1: #end without #for or #if"),
        (uwgpu.render, "#if 1\n#end\n${1 +}", "line 3: SyntaxError"),
        (uwgpu.render, "#include a.wgsl", "read the template with uwgpu.Shaders"),
        (uwgpu.render, "\n#ifdef A\n#endif", "line 2: .* uwgpu.preprocess"),
        (uwgpu.render, "#if defined(A)\n#endif", "line 1: .* uwgpu.preprocess"),
        (uwgpu.render, '#include "a.wgsl"', "uwgpu.preprocess"),
        (uwgpu.render, "#import a::b", "naga_oil"),
        (parse, "fn f() {\n#ifdef A\n}", "line 2: .* uwgpu.preprocess"),
        (parse, "const N = ${n};", "uwgpu.render"),
        (parse, "import a::b;", "WESL"),
        (parse, "@if(A) const N = 1;", "WESL"),
        (uwgpu.preprocess, "#for i in range(2)\n#end", "line 1: .* uwgpu.render"),
        (uwgpu.preprocess, "#ifdef A\n#else ifdef B\n#endif", "line 2: .* write #elif"),
        (uwgpu.preprocess, "\n#ifdef A", "line 2: Unterminated"),
        (uwgpu.preprocess, "#ifdef\n#endif", "#ifdef needs something after it"),
        (uwgpu.preprocess, "#if 1 +\n#endif", "line 1: Could not evaluate"),
        (uwgpu.preprocess, "#error no type", "line 1: #error no type"),
        (uwgpu.preprocess, '\n#include "gone.wgsl"', "line 2: cannot find gone.wgsl"),
        (uwgpu.preprocess, "\n/* open", "line 2: this comment is never closed"),
    ],
)
def test_a_mistake_or_another_dialect_is_named(read, text, words):
    with pytest.raises(WorkloadError, match=words):
        read(text)


def test_a_name_that_a_template_lacks_is_shown_at_its_line(tmp_path):
    (tmp_path / "a.wgsl").write_text("#if 1\n#else\n#end\nconst N = ${n};")
    with pytest.raises(NameError) as caught:
        uwgpu.Shaders(tmp_path / "own.py")("a.wgsl")
    caught.value.__traceback__ = caught.value.__traceback__.tb_next
    assert explain(caught.value).startswith("a.wgsl, line 4: NameError")


@pytest.mark.parametrize(
    ("text", "defines", "wanted"),
    [
        ("#ifdef A\na\n#elif B > 1\nb\n#endif", {"A": False, "B": 2}, "b"),
        ("#if A && defined(B)\nC\n#endif", ["A", "B", "C=vec4<f32>"], "vec4<f32>"),
        ("#define AT(r, c) ((r) * W + \\\n c)\nAT(i + 1, j)", {"W": "4u"}, "((i + 1) * 4u + j)"),
        ("#define V(T) vec4##T\nV(f)", {}, "vec4f"),
        ("1.0h + 1e5f + 2i + h", {"h": 4, "e5f": 4, "i": 4}, "1.0h + 1e5f + 2i + 4"),
        ("a -N; i--;", {"N": -1}, "a - -1; i--;"),
        ("/* /* it's */\n#error nested\n*/ größe // N", {"N": 1}, "größe"),
    ],
)
def test_the_preprocessor_respects_wgsl(text, defines, wanted):
    assert " ".join(uwgpu.preprocess(text, defines).split()) == wanted


def test_includes_are_found_beside_the_file_and_in_named_folders(tmp_path):
    (tmp_path / "common").mkdir()
    (tmp_path / "common" / "far.tmpl").write_text("#pragma once\nfar")
    (tmp_path / "near.wgsl").write_text("#include <far.tmpl>\nnear")
    (tmp_path / "a.wgsl").write_text('#include "near.wgsl"\n#include "far.tmpl"\nown')
    for path in (tmp_path / "a.wgsl", str(tmp_path / "a.wgsl")):
        assert uwgpu.preprocess(path, include=[tmp_path / "common"]) == "far\nnear\nown\n"


def by_template(path):
    return uwgpu.Shaders(path)(path.name, N=2)


def by_preprocessor(path):
    return uwgpu.preprocess(path, {"N": 2})


READERS = [(by_template, "b.wgsl", "${N}"), (by_preprocessor, '"b.wgsl"', "N")]


@pytest.mark.parametrize(("read", "included", "field"), READERS)
def test_files_as_editors_save_them(tmp_path, read, included, field):
    (tmp_path / "a.wgsl").write_bytes(f"\ufeff#include {included}\r\nconst µ = 1;\r\n".encode())
    (tmp_path / "b.wgsl").write_text(f"\ufeffconst n = {field};")
    assert read(tmp_path / "a.wgsl") == "const n = 2;\nconst µ = 1;\n"
    for encoding in ("utf-16", "cp1252"):
        (tmp_path / "b.wgsl").write_text("// 5 µs", encoding=encoding)
        with pytest.raises(WorkloadError, match=r"^b.wgsl is not UTF-8 text [^\n]*$"):
            read(tmp_path / "a.wgsl")
    (tmp_path / "b.wgsl").write_text(f"#include {included}")
    with pytest.raises(WorkloadError, match=r"b\.wgsl includes itself"):
        read(tmp_path / "a.wgsl")


@pytest.mark.parametrize("host", HOSTS)
def test_errors_name_the_line_of_the_authors_file(tmp_path, host):
    workloads = {}
    for read, included, _ in READERS:
        (tmp_path / "a.wgsl").write_text(f"const A = 1;\n\n\n#include {included}\n")
        for fault in ("let b = nothing;", "} oops {"):
            main = f"/*\n*/\n@compute @workgroup_size(1) fn main() {{\n{fault}\n}}"
            (tmp_path / "b.wgsl").write_text(main)
            wgsl = pickle.loads(pickle.dumps("// A prelude.\n" + read(tmp_path / "a.wgsl") + "\n"))
            workloads[read, fault] = uwgpu.Workload(uwgpu.Dispatch(wgsl, [], 1), 1)
    for (_, fault), result in measure(workloads, host).items():
        assert "b.wgsl, line 4" in result.message
        assert fault in result.message
