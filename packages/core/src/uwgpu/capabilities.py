"""What a benchmark may know about the device."""

import difflib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from uwgpu_api_types import AdapterType

from .errors import Skip
from .quantities import GiB, MiB

DEFAULT_LIMITS: Mapping[str, int] = {
    "maxBindGroups": 4,
    "maxBindingsPerBindGroup": 1000,
    "maxBufferSize": 256 * MiB,
    "maxComputeInvocationsPerWorkgroup": 256,
    "maxComputeWorkgroupSizeX": 256,
    "maxComputeWorkgroupSizeY": 256,
    "maxComputeWorkgroupSizeZ": 64,
    "maxComputeWorkgroupStorageSize": 16384,
    "maxComputeWorkgroupsPerDimension": 65535,
    "maxImmediateSize": 64,
    "maxSampledTexturesPerShaderStage": 16,
    "maxSamplersPerShaderStage": 16,
    "maxStorageBufferBindingSize": 128 * MiB,
    "maxStorageBuffersPerShaderStage": 8,
    "maxStorageTexturesPerShaderStage": 4,
    "maxTextureArrayLayers": 256,
    "maxTextureDimension1D": 8192,
    "maxTextureDimension2D": 8192,
    "maxTextureDimension3D": 2048,
    "maxUniformBufferBindingSize": 65536,
    "maxUniformBuffersPerShaderStage": 12,
    "minStorageBufferOffsetAlignment": 256,
    "minUniformBufferOffsetAlignment": 256,
}
"""The limits that bear on compute, at the defaults of the WebGPU specification."""

# Backends list WGSL's language features, such as these two, among the device's features.
PACKED_DOT_PRODUCT = "packed_4x8_integer_dot_product"
IMMEDIATES = "immediate_address_space"

FEATURES = (
    "float32-filterable",
    "shader-f16",
    "shader-f64",
    "shader-int64",
    "subgroups",
    "timestamp-query",
)
"""The device features that compute shaders commonly need, by their names in browsers."""

_ENABLED_FEATURES = {"f16": "shader-f16", "chromium_disable_uniformity_analysis": None}
"""The `enable` directives whose feature has another name, or that need none."""


def feature_for(directive: str, name: str) -> str | None:
    """The feature that `enable name;` or `requires name;` needs of the device, if any."""
    if directive == "requires":
        return name
    return _ENABLED_FEATURES.get(name, name.removeprefix("wgpu_").replace("_", "-"))


def require_features(wanted: Iterable[str], offered: Collection[str]) -> None:
    """Raises `Skip` unless the device has them all. A near miss may be a misspelling."""
    if missing := sorted(set(wanted).difference(offered)):
        known = missing[0] in FEATURES
        near = [] if known else difflib.get_close_matches(missing[0], offered, n=1, cutoff=0.85)
        hint = f"; the device has {near[0]}" if near else ""
        raise Skip(f"needs the feature {', '.join(missing)}{hint}", "feature")


SUBGROUP_MATRIX = "chromium-experimental-subgroup-matrix"


@dataclass(frozen=True)
class MatrixShape:
    """A product that the matrix units offer: `m` by `k` times `k` by `n`, added to `m` by `n`."""

    component: str
    """The type of the factors, such as `f16` or `i8`."""
    result: str
    m: int
    n: int
    k: int


@dataclass(frozen=True)
class MatrixUnits:
    """What a device with the feature `SUBGROUP_MATRIX` offers."""

    shapes: tuple[MatrixShape, ...]
    subgroup_size: int
    """The largest subgroup. A workgroup that uses matrices must be a multiple of it."""


EXAMPLE_MATRIX_UNITS = MatrixUnits(
    (MatrixShape("f16", "f32", 16, 16, 16), MatrixShape("i8", "i32", 16, 16, 32)), 32
)
"""Stands in for a device where a benchmark's shaders are only shown."""


@dataclass(frozen=True)
class Capabilities:
    """The device, as far as it shapes a workload. The defaults describe a plain WebGPU device."""

    features: frozenset[str] = frozenset()
    limits: Mapping[str, int] = field(default_factory=lambda: DEFAULT_LIMITS)
    adapter_type: AdapterType = "unknown"
    memory: int = GiB
    """The memory budget, in bytes."""
    quick: bool = False
    matrix_units: MatrixUnits | None = None
    emulated: frozenset[str] = frozenset()
    """WGSL's functions that the shader compiler is known to expand into many instructions."""
    compiler: str = ""
    """As in `Platform`, such as `naga and FXC`."""

    @property
    def software(self) -> bool:
        return self.adapter_type == "software"
