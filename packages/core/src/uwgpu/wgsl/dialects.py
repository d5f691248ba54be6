"""Recognises the dialects that projects write WGSL in, to say which tool reads each."""

import re

_C_DIRECTIVE = re.compile(
    r"""\#\s* (?: (?:ifdef|ifndef|define|undef|endif|pragma|error)\b
                | include \s* ["<]
                | (?:el)?if\b .* \bdefined\b )""",
    re.VERBOSE,
)
_NAGA_OIL = re.compile(r"#(?:import\b|define_import_path\b|\{)")
_OUR_TEMPLATE = re.compile(r"#(?:for|let|end)\b|\$\{")
_EITHER = re.compile(r"#\s*(?:if|elif|else|include)\b")

WESL = "this is WESL, not WGSL: link it with a WESL linker, and measure what that gives"


def foreign_directive(text: str) -> str | None:
    """What to do about text that starts with a directive that our templates do not have."""
    if _C_DIRECTIVE.match(text):
        return "this is a directive of the C preprocessor: read the shader with uwgpu.preprocess"
    if _NAGA_OIL.match(text):
        return "this is a directive of naga_oil: compose the shader with it, and measure the result"
    return None


def advice(text: str) -> str | None:
    """What to do about text that starts with something that is not WGSL, if it is a dialect."""
    if foreign := foreign_directive(text):
        return foreign
    if _OUR_TEMPLATE.match(text):
        return "this is a template: fill it in with uwgpu.render or uwgpu.Shaders"
    if _EITHER.match(text):
        return (
            "this is a directive, not WGSL: read the shader with uwgpu.preprocess if it is for "
            "the C preprocessor, or with uwgpu.render or uwgpu.Shaders if it is a template"
        )
    return WESL if text.startswith("import") else None
