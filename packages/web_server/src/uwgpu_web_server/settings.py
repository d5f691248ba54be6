"""What an operator can set."""

from dataclasses import dataclass
from pathlib import Path

import platformdirs

DEFAULT_DB = platformdirs.user_data_path("uwgpu", appauthor=False) / "results.duckdb"


@dataclass(frozen=True)
class Settings:
    """Each field is an option of `uwgpu-server serve`, and described there."""

    db: Path = DEFAULT_DB
    host: str = "127.0.0.1"
    port: int = 8000
    benchmarks: tuple[Path, ...] = ()
    admin_token: str | None = None
    rate_limit: str = "120/minute"
    read_rate_limit: str = "1200/minute"
    proxies: int = 0
    queue: int = 48
    cache_seconds: float = 5
    memory_mib: int = 384
    download: bool = True
