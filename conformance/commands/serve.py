"""`anfcheck serve`."""

import click

from ..adapters import server


@click.command()
@click.option("--adapter", default="oracle", metavar="NAME", help="The Python adapter to be. Default: oracle.")
def serve(adapter: str) -> int:
    """Be an adapter on stdin and stdout."""
    server.serve(adapter)
    return 0
