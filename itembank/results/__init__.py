"""What the use cases return. Fields are the keys of their JSON; proportions run from 0 to 1."""
