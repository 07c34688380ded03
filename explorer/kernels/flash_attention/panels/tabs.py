"""The tabs of the FlashAttention page."""

from collections.abc import Callable, Iterator, Mapping

from explorer.kernels.flash_attention.panels import details, tiles
from explorer.ui.kernel_page import with_common_panels
from explorer.ui.state import state_of

Panel = Callable[[tiles.AttentionPage], None]

_OWN = {
    "RunInfo": details.show_run_info,
    "Pages": details.show_pages,
    "Pipeline": details.show_pipeline,
    "CVSharedParams": details.show_shared_params,
}
_BY_TILE = {"Cores": tiles.show_cores, "Offsets": tiles.show_offsets, "Footprints": tiles.show_footprints}
_PANELS = {**with_common_panels(_OWN), **_BY_TILE}


class AttentionTabs(Mapping[str, Panel]):
    """Lists Pages only for a paged case. It looks when asked, since the link is read after it is made."""

    def __getitem__(self, title: str) -> Panel:
        return _PANELS[title]

    def __iter__(self) -> Iterator[str]:
        paged = state_of("flash_attention").value(("problem", "blockTable")) is not None
        return (title for title in _PANELS if paged or title != "Pages")

    def __len__(self) -> int:
        return sum(1 for _ in self)
