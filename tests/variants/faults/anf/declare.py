"""Registering a subclass of the oracle as a fault."""

from anfcheck.oracle.anf.algo import AnfAlgo
from anfcheck.strategies.anf.operations import ANF

from ..subclassing import Subclassing

wrong = Subclassing({AnfAlgo: (ANF, lambda algo, script: algo.play(script))})
