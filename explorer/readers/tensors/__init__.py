"""Tensors as .npy files, raw bytes and DumpTensor text."""
