"""What the use cases return. Field names are the keys of `--json`; proportions run from 0 to 1."""
