"""A formula with its numbers, laid out so that no line ends inside an expression."""


def formula_lines(name: str, explanation: str) -> list[str]:
    """`explanation` is 'formula = numbers = result'. The result comes first, and the other two follow as comments."""
    *parts, result = explanation.split(" = ")
    # Pasted statements have '=' of their own, as many in the formula as in its numbers.
    middle = len(parts) if len(parts) % 2 else len(parts) // 2
    formula, numbers = " = ".join(parts[:middle]), " = ".join(parts[middle:])
    lines = [f"{name} = {result}"]
    if formula:
        lines.append(f"  // {formula}")
    if numbers:
        lines.append(f"  // = {numbers}")
    return lines
