"""The Masks page: the part of a flash_attention case that decides which scores are kept and visited."""
