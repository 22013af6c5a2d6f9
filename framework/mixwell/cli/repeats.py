"""click keeps only the last value of an option that is given twice."""

from __future__ import annotations

from collections import Counter

import click


def refuse_repeats(command: click.Command, words: list[str]) -> None:
    if isinstance(command, click.Group):
        return
    context = click.Context(command, resilient_parsing=True, ignore_unknown_options=True)
    for given, times in Counter(command.make_parser(context).parse_args(list(words))[2]).items():
        plain_switch = getattr(given, "is_flag", False) and not given.secondary_opts
        if times > 1 and not (given.multiple or plain_switch):
            raise click.UsageError(f"{given.opts[0]} can be given only once")
