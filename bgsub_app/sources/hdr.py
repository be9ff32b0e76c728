"""FFmpeg filters that show HDR video as an ordinary screen would.

The transfer functions are those of ITU-R BT.2100. FFmpeg's own mapping takes seconds to set up.
"""

from av.video.reformatter import ColorTrc

Filter = tuple[str, str]

WHITE_NITS = 203  # the reference white of ITU-R BT.2408
PEAK_NITS = 1000  # the usual mastering peak; anything brighter is clipped
KNEE = 0.75  # light above this share of white is compressed rather than clipped

# From the signal V in [0, 1] to light in nits.
_NITS = {
    ColorTrc.SMPTE2084: (
        "10000*pow(max(pow(V,1/78.84375)-0.8359375,0)/(18.8515625-18.6875*pow(V,1/78.84375)),1/0.1593017578)"
    ),
    ColorTrc.ARIB_STD_B67: (
        "1000*pow(if(lte(V,0.5),V*V/3,(exp((V-0.55991073)/0.17883277)+0.28466892)/12),1.2)"
    ),
}
_BT2020_TO_BT709 = (
    "rr=1.6605:rg=-0.5876:rb=-0.0728:gr=-0.1246:gg=1.1329:gb=-0.0083:br=-0.0182:bg=-0.1006:bb=1.1187"
)


def tone_mapping(transfer: int) -> list[Filter]:
    """The filters for a frame with this transfer characteristic: none unless it is PQ or HLG."""
    nits = next((formula for known, formula in _NITS.items() if known == transfer), None)
    if nits is None:
        return []
    light = f"(V*{PEAK_NITS / WHITE_NITS})"
    rolled_off = f"if(lt({light},{KNEE}),{light},1-{(1 - KNEE) ** 2}/({light}+{1 - 2 * KNEE}))"
    return [
        ("format", "gbrp16le"),
        _curve(f"{nits}/{PEAK_NITS}"),
        ("colorchannelmixer", _BT2020_TO_BT709),
        _curve(f"pow({rolled_off},1/2.4)"),
    ]


def _curve(formula: str) -> Filter:
    table = f"maxval*min({formula.replace('V', '(val/maxval)')},1)"
    return "lutrgb", ":".join(f"{channel}={table}" for channel in "rgb")
