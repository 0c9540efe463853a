"""The `anf` component: its data model and reference implementation (docs/rules/anf.md)."""
