"""The greedy planner gives no room to an arena that only a subgraph uses.

It adds the subgraphs' sizes only to the arenas in which the outer graph has a tensor. Here a pass puts one tensor of a
branch in arena 2, and the runtime cannot load the program. Exits with 0 if it runs.

Target: executorch 1.5.1
Kind: error
Workaround: put a tensor of the outer graph in that arena too
Reported: no
"""

import torch
from executorch.exir import ExecutorchBackendConfig, to_edge
from executorch.exir.passes import MemoryPlanningPass
from executorch.runtime import Runtime


class Model(torch.nn.Module):
    def forward(self, p, x):
        return torch.cond(p, lambda x: x * x + x, lambda x: x - x, [x])


class ProductsInArena2(MemoryPlanningPass):
    def run(self, graph_module, graph_signature=None):
        for module in graph_module.modules():
            for node in module.graph.nodes:
                if node.target == torch.ops.aten.mul.out:
                    node.meta["spec"].mem_id = 2
        return super().run(graph_module, graph_signature)


inputs = (torch.tensor(True), torch.tensor([3.0, 5.0]))
config = ExecutorchBackendConfig(memory_planning_pass=ProductsInArena2())
program = to_edge(torch.export.export(Model(), inputs)).to_executorch(config)
print("sizes of the arenas from 0 on:", program.executorch_program.execution_plan[0].non_const_buffer_sizes)
print(Runtime.get().load_program(program.buffer).load_method("forward").execute(inputs))
