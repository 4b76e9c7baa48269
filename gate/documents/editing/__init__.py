"""The parts of `gate.documents.edit`."""
