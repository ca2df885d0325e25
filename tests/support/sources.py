"""Opens data for the tests that call an input check directly."""

from contextlib import contextmanager

from fairaudit.config.columns import named_columns
from fairaudit.data.roles import bind
from fairaudit.io.opening import open_source


@contextmanager
def opened(data, config):
    """The config and the source, with one name for each column in both."""
    with open_source(data, config.dataset, named_columns(config)) as source:
        yield bind(config, source)[:2]
