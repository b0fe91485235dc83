"""What the NumPy backend's generated code calls. Vectors are 1-D, and no operand changes unless `overwrite` is set."""

from matrixcook.codegen.kernels.assumptions import *  # noqa: F403
from matrixcook.codegen.kernels.factorisations import *  # noqa: F403
from matrixcook.codegen.kernels.functions import *  # noqa: F403
from matrixcook.codegen.kernels.lanes import *  # noqa: F403
from matrixcook.codegen.kernels.products import *  # noqa: F403
from matrixcook.codegen.kernels.row_blocks import *  # noqa: F403
from matrixcook.codegen.kernels.structure import *  # noqa: F403
from matrixcook.codegen.kernels.tabulated import *  # noqa: F403
