from pyopt.dialects import index
from pyopt.dialects.arith.encode import constant
from pyopt.execute.symbolic import encode

encode(index.Constant, index.BoolConstant)(constant)
