"""The findings that only a trace of source code can show."""
