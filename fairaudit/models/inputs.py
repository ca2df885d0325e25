"""Tells which columns the listed models get, since a fitted estimator gets only those that it was fitted on."""

from fairaudit.models.estimators import template_of
from fairaudit.models.evaluation import describe_inputs
from fairaudit.models.experiment import Experiment
from fairaudit.models.named_parameters import find_column
from fairaudit.models.result import ModelInputs

NOT_FITTED_ON = "not among the columns that a model was fitted on"


def listed_models_inputs(experiment: Experiment) -> ModelInputs:
    """The columns that some listed model gets, and the reason for each other one."""
    offered = describe_inputs(experiment)
    taken: set[int | None] = set()
    for model in experiment.config.model_list:
        columns = template_of(model).columns if model.is_own else None
        if columns is None:
            return offered
        taken.update(find_column(name, offered.used) for name in columns)
    used = tuple(name for i, name in enumerate(offered.used) if i in taken)
    unused = {name: NOT_FITTED_ON for name in offered.used if name not in used}
    return ModelInputs(used=used, left_out=offered.left_out | unused)
