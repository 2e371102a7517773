from .changes import with_front_roll_share as with_front_roll_share
from .changes import with_front_weight_share as with_front_weight_share
from .design import MAX_CASES as MAX_CASES
from .plots import plot_sweep as plot_sweep
from .study import sweep as sweep
