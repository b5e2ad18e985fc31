"""LLVM IR as ops: what every lowering for a CPU ends in. What is not declared here is treated as unregistered."""

from pyopt.dialects.llvm.aggregates import *  # noqa: F403
from pyopt.dialects.llvm.arithmetic import *  # noqa: F403
from pyopt.dialects.llvm.attributes import *  # noqa: F403
from pyopt.dialects.llvm.branches import *  # noqa: F403
from pyopt.dialects.llvm.constants import *  # noqa: F403
from pyopt.dialects.llvm.exceptions import *  # noqa: F403
from pyopt.dialects.llvm.functions import *  # noqa: F403
from pyopt.dialects.llvm.intrinsics import *  # noqa: F403
from pyopt.dialects.llvm.linking import *  # noqa: F403
from pyopt.dialects.llvm.memory import *  # noqa: F403
from pyopt.dialects.llvm.metadata import *  # noqa: F403
from pyopt.dialects.llvm.special import *  # noqa: F403
from pyopt.dialects.llvm.types import *  # noqa: F403
from pyopt.ir import dialect

dialect("llvm").partial = True
