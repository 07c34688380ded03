"""Pictures and descriptions of attention masks."""
