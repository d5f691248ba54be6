"""How a run measures. Each field is a keyword of `uwgpu.run` and a flag of the command line."""

from typing import Any, Literal

from pydantic import Field, ValidationError, field_validator

from uwgpu_api_types import MAX_SAMPLES, Model, Platform, first_problem

from .errors import UsageError, unknown
from .quantities import GiB, MiB, parse_integer


def _option(default: Any, description: str, **bounds: Any) -> Any:
    return Field(default, description=description, **bounds)


class Options(Model):
    adapter: str | None = _option(None, "Adapter: its index, or text in its name or backend.")
    limits: Literal["device", "webgpu"] = _option(
        "device", "Use the device's limits, or only the specification's defaults."
    )
    timer: Literal["auto", "gpu", "cpu"] = _option(
        "auto", "GPU timestamps, the wall clock, or timestamps where they are sound."
    )
    unchecked: bool = _option(False, "Compile without bounds checks or loop bounding (native).")
    quick: bool = _option(False, "Small sizes and few samples; still verified.")
    memory: int | None = _option(
        None, "Memory budget. Default: 3GiB on a discrete card, 256MiB on a phone, else 1GiB.", ge=1
    )
    passes: bool = _option(False, "Also time each dispatch of a workload on its own.")
    check: Literal["sample", "all"] = _option(
        "sample", "Compare a large or costly output at a sample and its suspect places, or whole."
    )
    verify: int = _option(
        0, "Also judge this many fresh iterations, and count those that fail.", ge=0, le=1_000_000
    )
    cache: Literal["warm", "cold"] = _option(
        "warm", "Which figure is the value, where the buffers may fit a cache."
    )
    seed: int = _option(0, "Seed of the generated inputs.", ge=0, lt=2**31)

    compile_ahead: int = _option(
        32,
        "Points whose shaders are compiled together, between measurements.",
        ge=0,
        le=64,
    )

    dispatch_ms: float = _option(10, "Auto sizes grow until an iteration takes this.", gt=0, le=500)
    sample_ms: float = _option(10, "Iterations are batched into samples this long.", gt=0, le=500)
    watchdog: float | None = _option(
        None,
        "Skip a point whose submit would take more seconds. Default: 1; 0.2 on Metal; "
        "4 in software.",
        gt=0,
    )

    samples: int | None = _option(None, "Take exactly this many samples.", ge=1, le=MAX_SAMPLES)
    min_samples: int = _option(3, "Samples needed to converge.", ge=1, le=MAX_SAMPLES)
    patience: int = _option(2, "Converged when this many last samples gain nothing.", ge=1)
    min_gain: float = _option(1, "Percent by which a sample must beat the best to gain.", ge=0)
    max_rounds: int = _option(10, "Stop after this many samples.", ge=1, le=MAX_SAMPLES)
    wave: int = _option(8, "Results that are sampled in turn.", ge=1, le=64)
    idle_ms: float | None = _option(
        None,
        "Pause between samples. Default: 2 on a discrete card or in software, else as long as "
        "the sample took.",
        ge=0,
        le=60_000,
    )

    throttle: float = _option(
        20, "Set aside a sample this many percent slower than the best.", gt=0
    )
    throttle_share: float = _option(
        50, "Percent of a wave throttled that makes it hot.", gt=0, le=100
    )
    throttle_results: int = _option(2, "Fewest throttled results that make a wave hot.", ge=1)
    throttle_rounds: int = _option(2, "Hot rounds in a row before a cooldown.", ge=1)
    cooldown: float = _option(3, "Seconds that a cooldown lasts.", ge=0, le=3600)
    max_cooldowns: int = _option(3, "Cooldowns in a run, before hot results stop.", ge=0)

    @field_validator("memory", mode="before")
    @classmethod
    def _read_size(cls, value: object) -> object:
        return parse_integer(value) if isinstance(value, str) else value

    @field_validator("adapter", "limits", "timer", "check", "cache", mode="before")
    @classmethod
    def _read_word(cls, value: object) -> object:
        return None if value is None else str(value).strip().lower()

    @classmethod
    def of(cls, **given: object) -> "Options":
        """Options from a user's words, with one clear line for what is wrong."""
        for name in given:
            if name not in cls.model_fields:
                error = unknown("option", name, cls.model_fields)
                raise UsageError(f"{error} (a benchmark's axes go in `params`)")
        try:
            options = cls.model_validate(given)
        except ValidationError as error:
            name, complaint = first_problem(error)
            raise UsageError(f"{name.replace('_', '-')}: {complaint}") from None
        if options.min_samples > max(options.round_limit, cls().min_samples):
            raise UsageError(f"min-samples is above the {options.round_limit} rounds allowed")
        return options

    def memory_budget(self, platform: Platform) -> int:
        if self.memory:
            return self.memory
        if platform.device_class == "phone":
            return 256 * MiB
        return 3 * GiB if platform.adapter_type == "discrete" else GiB

    @property
    def dispatch_seconds(self) -> float:
        return self.dispatch_ms / (5000 if self.quick else 1000)

    @property
    def sample_seconds(self) -> float:
        return self.sample_ms / (2500 if self.quick else 1000)

    @property
    def round_limit(self) -> int:
        return min(self.max_rounds, 3) if self.quick else self.max_rounds
