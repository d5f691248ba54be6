"""The base model and the bounded scalar types that every other model is made of."""

from typing import Annotated, Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializeAsAny,
    StrictBool,
    StrictFloat,
    StrictInt,
    StrictStr,
)

NAME_PATTERN = r"^[a-z0-9][a-z0-9._-]{0,63}$"
KEY_PATTERN = r"^[A-Za-z_][A-Za-z0-9_.-]{0,63}$"
UNIT_PATTERN = r"^(s|[A-Za-z][A-Za-z0-9_-]{0,23}/s)$"
"""Seconds, or any one word a second, such as `B/s` or `token/s`."""
MAX_LABEL = 200
MAX_MESSAGE = 2000


def at_most(items: int) -> Any:
    """Bounds a list or a map, and ends its validation at the first bad item.

    Pydantic would otherwise collect every error, each at hundreds of times the item's size.
    """
    return Field(max_length=items, fail_fast=True)


Name = Annotated[str, Field(pattern=NAME_PATTERN, max_length=64)]
Key = Annotated[str, Field(pattern=KEY_PATTERN, max_length=64)]
Label = Annotated[str, Field(max_length=MAX_LABEL)]
Text = Annotated[str, Field(max_length=MAX_MESSAGE)]
Seconds = Annotated[float, Field(ge=1e-12, le=1e6)]

# Numbers stay within what a JavaScript number holds exactly.
Value = (
    Annotated[StrictInt, Field(ge=-(2**53), le=2**53)]
    | Annotated[StrictStr, Field(max_length=MAX_LABEL)]
    | Annotated[StrictFloat, Field(ge=-(2**53), le=2**53)]
    | StrictBool
)
# The kinds exclude each other, so pydantic need not weigh them, on the way in or out.
_QuickValue = Annotated[Value, Field(union_mode="left_to_right"), SerializeAsAny()]
Values = Annotated[dict[Key, _QuickValue], at_most(32)]

Unit = Annotated[str, Field(pattern=UNIT_PATTERN, max_length=26)]


def lower_is_better(unit: str) -> bool:
    """Whether values of this unit are latencies. All others are rates, where higher is better."""
    return unit == "s"


class Model(BaseModel):
    """Refuses unknown fields, NaN and Infinity."""

    # Validators are built at first use, which keeps `uwgpu --help` and `list` quick.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)
