"""A screen as SVG. Lines and blocks are shapes, so they join whatever font the reader has."""

from html import escape

from rich.cells import cell_len

WIDE, HIGH, MARGIN = 9, 19, 12
FONTS = "'JetBrains Mono','SF Mono',Menlo,Consolas,'DejaVu Sans Mono',monospace"
# Each character's arms: up, down, left, right; capitals are heavy.
ARMS = dict(
    zip(
        "─│╭╮╰╯├┤┬┴┼━┃┏┓┗┛┯┷",
        "lr ud dr dl ur ul udr udl dlr ulr udlr LR UD DR DL UR UL dLR uLR".split(),  # noqa: SIM905
        strict=True,
    )
)
# Width, top and height as shares of the cell, and opacity.
BLOCKS = {
    "█": (1, 0.1, 0.8, 1),
    "▒": (1, 0.1, 0.8, 0.55),
    "░": (1, 0.1, 0.8, 0.35),
    "▇": (1, 0.2, 0.65, 1),
    "▆": (1, 0.2, 0.65, 1),
    "▏": (0.15, 0, 1, 1),
    "▎": (0.3, 0, 1, 1),
    "▌": (0.5, 0, 1, 1),
}


def _strokes(char, x, y):
    """Pairs of stroke width and path."""
    cx, cy = x + WIDE / 2, y + HIGH / 2
    ends = {"u": (cx, y), "d": (cx, y + HIGH), "l": (x, cy), "r": (x + WIDE, cy)}
    if char in "╭╮╰╯":
        (x1, y1), (x2, y2) = (ends[arm] for arm in ARMS[char])
        return [(1, f"M{x1} {y1}V{cy + (4 if y1 > cy else -4)}Q{cx} {cy} {x2} {y2}")]
    return [
        (2 if arm.isupper() else 1, "M{} {}L{} {}".format(cx, cy, *ends[arm.lower()]))
        for arm in ARMS[char]
    ]


def svg(app):
    update = app.screen._compositor.render_update(full=True, screen_stack=app._background_screens)
    page, ink = app.current_theme.background, app.current_theme.foreground
    boxes, texts, paths = [], [], {}
    for row, strips in enumerate(update.strips):
        x, y = 0, row * HIGH
        for text, style, _ in (each for strip in strips for each in strip.simplify()):
            front = style.color.get_truecolor().hex if style and style.color else ink
            back = style.bgcolor.get_truecolor().hex if style and style.bgcolor else page
            front, back = (back, front) if style and style.reverse else (front, back)
            if back != page:
                boxes.append(_box(x, y, cell_len(text) * WIDE, HIGH, back))
            letters, places = "", []
            for char in text:
                if char in ARMS:
                    for weight, path in _strokes(char, x, y):
                        paths.setdefault((front, weight), []).append(path)
                elif char in BLOCKS:
                    width, top, height, opacity = BLOCKS[char]
                    boxes.append(
                        _box(x, y + top * HIGH, width * WIDE, height * HIGH, front, opacity)
                    )
                elif char != " ":
                    letters, places = letters + char, [*places, str(x)]
                x += cell_len(char) * WIDE
            if letters:
                face = ' font-weight="bold"' * bool(style and style.bold)
                face += ' font-style="italic"' * bool(style and style.italic)
                face += ' text-decoration="underline"' * bool(style and style.underline)
                place = f'x="{" ".join(places)}" y="{y + 14}"'
                texts.append(f'<text {place} fill="{front}"{face}>{escape(letters)}</text>')
    lines = [
        f'<path d="{"".join(each)}" stroke="{colour}" stroke-width="{weight}" fill="none"/>'
        for (colour, weight), each in paths.items()
    ]
    width, height = app.size.width * WIDE + 2 * MARGIN, app.size.height * HIGH + 2 * MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="{FONTS}" font-size="15">',
            f'<rect width="{width}" height="{height}" rx="10" fill="{page}"/>',
            f'<g transform="translate({MARGIN} {MARGIN})">',
            '<g shape-rendering="crispEdges">',
            *boxes,
            "</g>",
            *lines,
            *texts,
            "</g></svg>\n",
        ]
    )


def _box(x, y, width, height, fill, opacity=1):
    faded = f' opacity="{opacity}"' if opacity < 1 else ""
    return f'<rect x="{x}" y="{y:g}" width="{width:g}" height="{height:g}" fill="{fill}"{faded}/>'
