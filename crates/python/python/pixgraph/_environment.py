"""Mends what an OpenCL loader does to the environment."""

import os


def restore_driver_list() -> None:
    """NVIDIA's loader cuts this list in place at its first colon, so children would miss drivers.

    `os.environ` is Python's own copy, and still has the whole of it.
    """
    if drivers := os.environ.get("OCL_ICD_FILENAMES"):
        os.putenv("OCL_ICD_FILENAMES", drivers)
