"""Find the hidden structure in a table, and how big it is.

The estimators follow scikit-learn, and `embed` follows scanpy. All run the `ardent` command and read what it writes.
"""

from ardent.errors import ArdentWarning, ConvergenceWarning, Stopped
from ardent.gplvm import GPLVM
from ardent.installation import version
from ardent.loading import load
from ardent.regression import LinearNetwork, SparseGP
from ardent.single_cell import embed
from ardent.sweeping import sweep

__version__ = version()
__all__ = ["GPLVM", "ArdentWarning", "ConvergenceWarning", "LinearNetwork", "SparseGP", "Stopped", "embed", "load",
           "sweep"]
