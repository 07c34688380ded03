"""From the files of an operator to wasm modules."""
