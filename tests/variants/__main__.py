"""List the variants, each with what it does: `PYTHONPATH=tests python -m variants`."""

from .variant import all_variants

for name, variant in all_variants().items():
    print(name, variant.summary, sep="\t")
