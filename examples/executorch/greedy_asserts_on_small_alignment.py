"""The greedy planner trips its own assertion, "Allocation specs are not sorted".

It sorts tensors by their sizes rounded up to the default alignment, 16, and only then applies the alignment that was
asked for. Tensors of 1 and 2 bytes tie in the sort, and the smaller may come first. The same can happen with any
alignment that is not a multiple of 16. Exits with 0 if the model is planned.

Target: executorch 1.5.1
Kind: error
Workaround: an alignment that is a multiple of 16
Reported: no
"""

import torch
from executorch.exir import ExecutorchBackendConfig, to_edge
from executorch.exir.passes import MemoryPlanningPass


class Model(torch.nn.Module):
    def forward(self, x):
        return x.amax(0, keepdim=True).neg()


exported = torch.export.export(Model(), (torch.ones(2, dtype=torch.int8),))
to_edge(exported).to_executorch(ExecutorchBackendConfig(memory_planning_pass=MemoryPlanningPass(alignment=1)))
