"""The kernel collection. Importing it registers every benchmark in every group's folder."""

import importlib
import pkgutil

for _module in pkgutil.walk_packages(__path__, f"{__name__}."):
    importlib.import_module(_module.name)
