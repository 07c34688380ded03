import pytest
from hypothesis import HealthCheck, settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


@pytest.fixture
def small_trace_budgets():
    """A huge or endless operator then meets the same limits, but in a fraction of the time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("explorer.kernels.source.building.sandbox.FUEL", 2 * 10**8)
        patch.setattr("explorer.kernels.source.cores.MAX_RECORDS", 1_000_000)
        patch.setattr("explorer.kernels.source.cores.MAX_GM_RECORDS", 100_000)
        yield
