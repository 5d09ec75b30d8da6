import inspect
from dataclasses import fields

import click

from coevo.cli.flags import flag_name
from coevo.methods.registry import DEFAULTS, FAMILIES, methods_for


@click.command("methods")
def command() -> None:
    """List the methods, with their options and those options' defaults."""
    formatter = click.HelpFormatter()
    for data_type, family in FAMILIES.items():
        rows = []
        for name, method in methods_for(data_type).items():
            summary = (inspect.getdoc(method) or "").partition("\n")[0]
            rows.append((f"{name} (default)" if name in DEFAULTS[data_type] else name, summary))
            flags = (
                flag_name(option) + ("" if option.default is None else f"={option.default}")
                for option in fields(method)
            )
            rows.append(("", "  ".join([*["--tree"] * method.needs_tree, *flags])))
        with formatter.section(f"coevo {family}"):
            formatter.write_dl(rows)
    click.echo(formatter.getvalue(), nl=False)
