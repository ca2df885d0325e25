"""Every hand-set number of the target search. `benchmarks/target_search.py ablation` shows what they are worth."""

# At most this many groups of an attribute are constrained, and only those expected to have this many held out.
MAX_CONSTRAINED = 32
MIN_HELD_OUT = 10

# A gap is aimed inside its bound by this many of its standard errors on a holdout.
MARGIN_ERRORS = 2.5
# The margin is at least this share of the bound, which covers the change from one fit of a model to the next.
MIN_MARGIN = 0.15
# The training data is changed only if a gap comes within this many standard errors of its bound on validation rows.
NEEDED_ERRORS = 1.645
# How far the share of people selected may move while it still counts as held.
MAX_SHARE_CHANGE = 0.02

MAX_ROUNDS = 4
FOLDS = 3
# Only as many folds are used as it takes to validate on this many rows.
ENOUGH_VALIDATION_ROWS = 10_000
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
# A trained model's decisions differ from the surrogate's up to about this far from its boundary.
BOUNDARY_WIDTH = 0.3
# Where a share is selected, a cut-off that is further than this from even odds is brought in to it.
MAX_CUTOFF = 2.2

# What the solver pays, in points of accuracy, for a gap that is one standard error past its aim.
GAP_PENALTY = 3.0
# What it pays for moving the share selected by MAX_SHARE_CHANGE, once that share has to move.
MOVE_PENALTY = 0.1
# The part of a forecast change that a model is assumed to follow is kept within these limits.
MIN_GAIN, MAX_GAIN = 0.4, 1.5
