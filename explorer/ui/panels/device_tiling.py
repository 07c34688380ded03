"""A device's tiling beside the case's, field by field."""

import pandas as pd
import streamlit as st

from explorer.basics.messages import Series, tr
from explorer.planning.device_tiling import DeviceTiling


def show_device_tiling(tiling: DeviceTiling) -> None:
    with st.container(key="device-tiling"):
        st.text(Series("\n", [tiling.verdict, *tiling.notes]).render())
        rows = [
            (
                one.name,
                str(one.device),
                "" if one.expected is None else str(one.expected),
                tr("differs") if one.differs else "",
            )
            for one in sorted(tiling.fields, key=lambda one: not one.differs)
        ]
        if rows:
            expected = tr("host function") if tiling.is_from_host else tr("this case")
            columns = [tr("field"), tr("device"), expected, tr("result")]
            st.dataframe(pd.DataFrame(rows, columns=columns), hide_index=True)
