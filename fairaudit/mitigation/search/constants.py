"""The settings of the target search. `benchmarks/target_search.py ablation` shows what they are worth."""

# At most this many groups of an attribute are constrained, and only those expected to have this many held out.
MAX_CONSTRAINED = 32
MIN_HELD_OUT = 10

# A gap is aimed inside its bound by this many of its standard errors on a holdout.
MARGIN_ERRORS = 2.1
# A pair with a group that is too small to judge fails the gate only this many standard errors past its bound.
GATE_ERRORS = 2.0
# The margin is at least this share of the bound, which covers the change from one fit of a model to the next.
MIN_MARGIN = 0.15
# A gap that is within its bound is left alone, unless it clearly uses more than this share of the bound.
SAFE_SHARE_OF_BOUND = 2 / 3
# How far the share of people selected may move while it still counts as held.
MAX_SHARE_CHANGE = 0.02

MAX_ROUNDS = 6
# The last correction is used without validation if it changes the shifts by less than this share of their size.
MAX_UNVALIDATED_CHANGE = 0.25
FOLDS = 3
# Only as many folds are used as it takes to validate on this many rows.
ENOUGH_VALIDATION_ROWS = 20_000
MAX_FOLD_ROWS = 100_000

MAX_SURROGATE_ROWS = 30_000
SURROGATE_PARAMS = {"max_iter": 40, "learning_rate": 0.25, "max_depth": 5, "l2_regularization": 10.0}
# A surrogate's trees are shallower, and learn more slowly, on fewer rows than this.
SMALL_SAMPLE_ROWS = 8_000
SMALL_SAMPLE_PARAMS = {"learning_rate": 0.12, "max_depth": 3}
# This many candidate rows are generated for each one that is kept.
CANDIDATES_PER_ROW = 4.0

# The next four are in log odds. No row's odds are shifted by more than this.
MAX_SHIFT = 6.0
# A row this far from the cut-off is safely decided, so more weight on it would be wasted.
SAFE_DISTANCE = 1.5
# Where a share is selected, a cut-off that is further than this from even odds is brought in to it.
MAX_CUTOFF = 2.2
# The least and the most that a model's decisions are taken to blur the surrogate's boundary.
BOUNDARY_WIDTHS = (0.05, 1.0)

# The part of a forecast change that a model is taken to follow, until validation shows otherwise.
USUAL_RESPONSE = 0.75
# The solver's penalties are in points of accuracy. This one is for a gap that is one standard error past its aim.
GAP_PENALTY = 3.0
# This is for moving the share selected by MAX_SHARE_CHANGE, once that share has to move.
MOVE_PENALTY = 0.1
# These are for changing every row's shift by one, in the first round and in later ones. They keep the search stable.
STEP_PENALTIES = (0.3, 3.0)
