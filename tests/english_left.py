"""Find English prose in what a Chinese reader is shown."""

import json
import re

# Words that no formula, field name or unit contains.
_PROSE = re.compile(
    r"(?<![\w.'\"/-])(?:the|an?|is|are|of|and|or|to|in|on|at|with|by|from|per|not|no|has|each|its|your)"
    r" [a-z]{2,}\b(?![(=_])"
    r"|\b[A-Z][a-z]+ [a-z]{2,}\b(?![(=_])|\d (?:core|tile|block|byte|element|row|line|step|error|warning)s?\b",
)
# Words of the vendor's logs and tools, which Chinese text quotes as they are.
_QUOTED = r"Tiling dump|out of bounds）|\[AIC Block .*"
_SHOWN = {"label", "body", "help", "placeholder", "options", "content", "text", "tooltip"}


def english_in(text):
    return _PROSE.findall(re.sub(rf"<[a-z/][^<>]*>|`[^`]*`|{_QUOTED}", " ", text, flags=re.DOTALL))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)


def figure_texts(figure_json):
    figure = json.loads(figure_json)
    for part in (*figure["data"], figure["layout"]):
        yield from _strings({key: value for key, value in part.items() if key not in ("template", "meta", "mode")})


def _texts_of(message):
    for field, value in message.ListFields():
        for item in value if field.is_repeated else [value]:
            if hasattr(item, "ListFields"):
                yield from _texts_of(item)
            elif field.name in _SHOWN and isinstance(item, str):
                yield item


def page_texts(app):
    """Labels, help, messages, tables and figures. Source code, in a box with a language, is left out."""
    for node in (*app.main, *app.sidebar):
        proto = getattr(node, "proto", None)
        if node.type == "code":
            yield from [node.value] if node.language in ("plaintext", "", None) else []
        elif node.type in ("dataframe", "arrow_data_frame", "table"):
            yield from map(str, [*node.value.columns, *node.value.head(40).to_numpy().ravel()])
        elif node.type == "bidi_component":
            if figure := json.loads(proto.json or "{}").get("figure"):
                yield from figure_texts(figure)
        elif proto is not None and node.type != "html":
            yield from _texts_of(proto)


def english_on(app):
    return sorted({text for text in page_texts(app) if english_in(text)})
