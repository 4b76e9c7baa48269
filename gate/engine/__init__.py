"""The stages of a run: load, plan, collect, evaluate and deliver."""
