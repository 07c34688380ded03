"""The short verdict on one example."""

from explorer.basics.messages import Plural, tr


def verdict_badge(errors: int) -> str:
    """As Markdown."""
    if errors:
        return f":red-badge[:material/close: {Plural('{count:,} error', '{count:,} errors', errors).render()}]"
    return f":green-badge[:material/check: {tr('No findings')}]"
