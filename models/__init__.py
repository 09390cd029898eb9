"""Networks, training, export and inference. Only training and export import torch."""

import os

# Set before any of these libraries loads: they send telemetry by default.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# By default torch's threads spin between operations, which makes training over ten times
# slower whenever another busy program shares the cores.
os.environ.setdefault("GOMP_SPINCOUNT", "2000")
# On Linux, huge pages spare training a tenth of its time in page faults.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
