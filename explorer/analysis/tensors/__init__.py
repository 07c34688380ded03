"""An output compared with its golden, and the causes of their differences."""
