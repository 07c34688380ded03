"""A case as a JSON document or a link, and the ready-made cases."""
