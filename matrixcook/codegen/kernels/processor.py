"""Which vector instructions NumPy uses here for functions of float64. It renamed its targets in version 2.4."""

from numpy.lib.introspect import opt_func_info

_TARGET = opt_func_info("^tanh$", "float64").get("tanh", {}).get("dd", {}).get("current", "")

HAS_AVX512 = "AVX512" in _TARGET or _TARGET == "X86_V4"
HAS_ONLY_AVX2 = "AVX2" in _TARGET or _TARGET == "X86_V3"
