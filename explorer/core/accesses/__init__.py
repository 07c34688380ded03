"""What a kernel touches: buffers, boxes, blocks, and the access log."""
