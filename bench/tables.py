"""Prints Markdown tables, and formats the numbers in their cells."""


def print_header(*column_names: str) -> None:
    print()
    print_row(*column_names)
    print("|---|" + "--:|" * (len(column_names) - 1))


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def format_ratio(ratio: float) -> str:
    return f"**{ratio:.1f}×**"


def format_rate(rate: float) -> str:
    return f"{rate / 1e3:,.0f}k" if rate >= 1e4 else f"{rate:,.0f}"


def format_percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{100 * fraction:.2f}"
