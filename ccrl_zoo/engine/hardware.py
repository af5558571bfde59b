"""What the machine has: its precision and its memory."""

import ctypes
import platform
from pathlib import Path

import psutil
import torch

from ccrl_zoo.config import Precision

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


def compute_dtype(precision: Precision, device: torch.device) -> torch.dtype:
    use_bf16 = has_native_bf16(device) if precision is Precision.auto else precision is Precision.bf16
    return torch.bfloat16 if use_bf16 else torch.float32


def has_native_bf16(device: torch.device) -> bool:
    """Emulated bf16 is slower than fp32, so it does not count."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    features = torch.cpu.get_capabilities()
    native = any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    return native and bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


def keep_freed_memory() -> None:
    """Stops glibc from handing activations back to the system after each pass, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 32 * 2**20)
        libc.mallopt(M_TRIM_THRESHOLD, 2**30)


def total_memory(device: torch.device) -> int:
    """Bytes that the device has. Free memory is not used: it varies, and a run's results must not."""
    if device.type == "cuda":
        return int(torch.cuda.get_device_properties(device).total_memory)
    if device.type == "mps":
        return torch.mps.recommended_max_memory()
    limit = CGROUP_LIMIT.read_text().strip() if CGROUP_LIMIT.exists() else "max"
    return psutil.virtual_memory().total if limit == "max" else min(int(limit), psutil.virtual_memory().total)
