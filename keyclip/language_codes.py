"""The languages that can be transcribed, by Whisper's codes."""

LANGUAGE_CODES = tuple(
    """af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi hr ht hu hy id
    is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no oc pa pl ps pt ro ru sa sd si
    sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo zh""".split()  # noqa: SIM905
)


def language_code(typed: str | None) -> str | None:
    """Whisper's code for what a user typed. It knows no regions, so `pt-BR` is `pt`."""
    if typed is None:
        return None
    code = typed.strip().lower().replace("_", "-").partition("-")[0]
    if code not in LANGUAGE_CODES:
        raise ValueError(f"leave it out to have it detected, or give one of these codes: {', '.join(LANGUAGE_CODES)}")
    return code
