"""Lists what a command line accepts."""

from typer.main import get_command


def missing_flags(app, wanted):
    """Of the wanted flags of each command, those that the app lacks. A missing command raises KeyError."""
    commands, missing = get_command(app).commands, []
    for name, flags in wanted.items():
        present = {flag for parameter in commands[name].params for flag in parameter.opts + parameter.secondary_opts}
        missing += [f"{name} {flag}" for flag in flags if flag not in present]
    return missing
