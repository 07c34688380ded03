"""The tabs of the FlashAttention page."""

from collections.abc import Callable, Iterator, Mapping

from explorer.ui.kernel_page import with_common_panels
from explorer.ui.panels import attention, attention_tile
from explorer.ui.state import state_of

Panel = Callable[[attention.AttentionPage], None]

_OWN = {
    "RunInfo": attention_tile.show_run_info,
    "Pages": attention_tile.show_pages,
    "Pipeline": attention_tile.show_pipeline,
    "CVSharedParams": attention_tile.show_shared_params,
}
_BY_TILE = {"Cores": attention.show_cores, "Offsets": attention.show_offsets, "Footprints": attention.show_footprints}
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
