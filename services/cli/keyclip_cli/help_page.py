"""Lays out --help: what a command does, what it takes, and last the examples from its docstring."""

from collections.abc import Iterator
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperOption

_EXAMPLES = "Examples:"


class CommandWithExamples(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [parameter for parameter in self.params if isinstance(parameter, TyperArgument)]
        return ["[OPTIONS]", *(("{}" if entry.required else "[{}]").format(entry.metavar) for entry in arguments)]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        write_help(self, ctx, formatter)


def write_help(command: Any, context: Any, formatter: Any, commands: list[tuple[str, str]] | None = None) -> None:
    """Values are shown by their metavars. Typer's own page would name their Python types."""
    description, _, examples = command.help.partition(_EXAMPLES)
    command.format_usage(context, formatter)
    formatter.write_paragraph()
    formatter.write_text(description.strip())
    shown = [parameter for parameter in command.get_params(context) if not parameter.hidden]
    sections = {
        "Commands": commands,
        "Arguments": [_row(parameter) for parameter in shown if isinstance(parameter, TyperArgument)],
        "Options": [_row(parameter) for parameter in shown if isinstance(parameter, TyperOption)],
    }
    for title, rows in sections.items():
        if rows:
            with formatter.section(title):
                formatter.write_dl(rows)
    formatter.write(f"\n{_EXAMPLES}{examples}")


def _row(parameter: TyperArgument | TyperOption) -> tuple[str, str]:
    flags = [*sorted(parameter.opts, key=len), *parameter.secondary_opts] if isinstance(parameter, TyperOption) else []
    return f"{', '.join(flags)} {parameter.metavar or ''}".strip(), " ".join(_sentences(parameter))


def _sentences(parameter: TyperArgument | TyperOption) -> Iterator[str]:
    from keyclip.options import EXPORT_CHOICES  # Not at the top, as every command imports this module.

    yield (parameter.help or "").replace("{exports}", EXPORT_CHOICES)
    if isinstance(parameter, TyperOption) and parameter.required:
        yield "Required."
    elif isinstance(parameter.show_default, str):
        yield f"Default: {parameter.show_default}."
    elif parameter.default is True:
        yield "On by default."
    elif not parameter.required and parameter.default is not None and parameter.default is not False:
        yield f"Default: {parameter.default}."
