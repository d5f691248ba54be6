"""A call of an encoder's method, kept to be made later."""

from collections.abc import Callable

from ..backends.protocol import Encoder


def encoder_call(method: str, *arguments: object) -> Callable[[Encoder], None]:
    """As `operator.methodcaller`, which ends Pyodide when the garbage collector meets one."""

    def call(encoder: Encoder) -> None:
        getattr(encoder, method)(*arguments)

    return call
