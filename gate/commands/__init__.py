"""One module for each command. Each calls the stages of `gate.engine`, and returns a `Result`."""
