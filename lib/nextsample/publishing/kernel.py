"""The kernel in which notebooks are run."""

import os
from typing import Any

from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager


class ThisInterpreter(AsyncKernelManager):
    """Starts the Python that is running, whichever one the user has registered as ``python3``."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)


def kernel_options() -> dict[str, Any]:
    """Return the keywords that make nbclient or papermill use a quiet kernel of our own."""
    return {
        "kernel_name": "python3",
        "kernel_manager_class": ThisInterpreter,
        # A kernel is interrupted as it is shut down, which it sometimes logs as an error.
        "extra_arguments": ["--IPKernelApp.log_level=CRITICAL"],
    }


def use_one_thread() -> None:
    """Start later kernels on one thread: the book's matrices are too small to gain from more."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")


def hide_progress() -> None:
    """Start later kernels with no progress bars, which differ on every run."""
    os.environ["TQDM_DISABLE"] = "1"
