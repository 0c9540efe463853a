"""The `somas` component: its data model and reference implementation (docs/rules/somas.md)."""
