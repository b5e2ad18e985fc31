from pyopt.cli import pyopt

pyopt()
