"""Windows that slide over images and volumes."""

from draw import Draw

SAME, VALID = 0, 1


def draw_windows(
    draw: Draw, axes: str, dilated: bool
) -> tuple[list[int], list[int], dict[str, int]]:
    """The input's sides, the filter's, and the options."""
    options = {"padding": draw.one_of(SAME, VALID), "fused_activation_function": draw.integer(0, 3)}
    sides, taps = [], []
    for axis in axes:
        taps.append(draw.integer(1, 4))
        options[f"stride_{axis}"] = draw.integer(1, 3)
        dilation = draw.one_of(1, 1, 2, 3) if dilated else 1
        if dilated:
            options[f"dilation_{axis}_factor"] = dilation
        least = (taps[-1] - 1) * dilation + 1 if options["padding"] == VALID else 1
        sides.append(least + draw.integer(0, 7))
    return sides, taps, options
