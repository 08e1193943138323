"""The `copolylib` command, with one module per subcommand.

Each module has `add_parser(subparsers)` and `run_command(arguments)`. It imports its libraries
inside functions, so that `--help` and usage errors load none of them.
"""
