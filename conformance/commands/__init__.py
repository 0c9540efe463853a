"""The subcommands of `anfcheck`."""
