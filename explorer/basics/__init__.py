"""What every other part uses: messages, errors, limits, typed input and integer helpers."""
