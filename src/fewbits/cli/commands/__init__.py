"""One file a command: `command` is its function, or a Typer app of subcommands."""
