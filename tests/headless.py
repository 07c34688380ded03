"""Run a page without a browser."""

import json

from streamlit.testing.v1 import AppTest


def _app(opened):
    import streamlit as st

    from explorer.basics.languages import speaking
    from explorer.ui.language import visitor_language
    from explorer.ui.navigation import page_names, page_path

    names = dict.fromkeys([opened, *page_names()])
    with speaking(visitor_language()):
        st.navigation([st.Page(page_path(name), url_path=name, default=name == opened) for name in names]).run()


def open_page(page, **parameters):
    app = AppTest.from_function(_app, args=(page,), default_timeout=120)
    app.query_params.update(parameters)
    app.run()
    assert not app.exception
    return app


def charts(app):
    contents = [json.loads(chart.proto.json) for chart in app.get("bidi_component")]
    return {content["name"]: json.loads(content["figure"]) for content in contents if "figure" in content}
