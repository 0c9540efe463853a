"""Playing a script on a subclass of `AnfAlgo`."""

from ....oracle.anf.operations import ANF
from ..classes import ClassFault

anf_fault = ClassFault(ANF, lambda changed, script: changed.play(script))
