"""A component's fields: as the options that a user gives, and as a result records them."""

from mixwell.components.instances import (
    changes_to_input,
    describe_instance,
    fields_of,
    name_of_chain,
    negatable,
    notes_on,
)
from mixwell.components.options import (
    LARGEST,
    SUPPLIED,
    Option,
    component,
    did_you_mean,
    flag,
    graph_options,
    help_of,
    on_largest_component,
    options_of,
    schedule_options,
    take_schedule,
    within,
)

__all__ = [
    "LARGEST",
    "SUPPLIED",
    "Option",
    "changes_to_input",
    "component",
    "describe_instance",
    "did_you_mean",
    "fields_of",
    "flag",
    "graph_options",
    "help_of",
    "name_of_chain",
    "negatable",
    "notes_on",
    "on_largest_component",
    "options_of",
    "schedule_options",
    "take_schedule",
    "within",
]
