"""The tables of models, strategies, generators and remedies."""

import re

import pytest
from support.training import ROLES, applicants

import fairaudit
from fairaudit.config.code import load_code
from fairaudit.config.generators import GENERATORS
from fairaudit.config.models import MODELS
from fairaudit.config.remedies import REMEDIES
from fairaudit.config.strategies import STRATEGIES

ENTRIES = [*MODELS.values(), *STRATEGIES.values(), *GENERATORS.values(), *REMEDIES.values()]
CODE = "sklearn.tree:DecisionTreeClassifier"


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.code)
def test_each_entry_names_code_that_exists(entry):
    extra = getattr(entry, "extra", None)
    if extra and not extra.is_installed and not entry.code.startswith("fairaudit."):
        pytest.skip(f"needs the {extra.name} extra")
    assert callable(load_code(entry.code))


def test_help_lists_every_model_strategy_and_generator(cli):
    words = set(re.findall(r"\w+", cli("rebalance", "--help").out))
    assert {*MODELS, *STRATEGIES, *GENERATORS} <= words


@pytest.mark.parametrize(
    "written",
    [
        {"models": CODE},
        {"models": {"name": "mlp", "code": CODE}},
        {"models": {"name": "mine", "estimator": CODE}},
        {"rebalance": {"strategy": STRATEGIES["equal"].code}},
        {"rebalance": {"generator": GENERATORS["copy"].code}},
        {"compare": {"remedies": REMEDIES["as_it_is"].code}},
    ],
)
def test_a_config_cannot_name_code(written):
    with pytest.raises(
        fairaudit.FairauditError, match=r"there is no model|unknown key|estimator takes|not known|no remedy"
    ):
        fairaudit.compare(applicants(300), config=ROLES | written)
