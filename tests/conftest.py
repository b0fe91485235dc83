import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from matrixcook.codegen.kernels.threads import with_own_threads
from matrixcook.codegen.least_squares import kernel, normal

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=200)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=5000)
settings.load_profile("quick")


@pytest.fixture(scope="module", params=[1, 3], ids="{} threads".format)
def fits_on_threads(request):
    """Small data takes the route of large data too: its rows shared among our threads, inside a threaded plan."""
    with pytest.MonkeyPatch.context() as patch, threadpool_limits(request.param):
        if request.param > 1:
            patch.setattr(normal, "is_shared", lambda rows, columns: True)
            fit = kernel._fit
            patch.setattr(kernel, "_fit", lambda problem, may_share: with_own_threads(fit, problem, True))
        yield
