"""What the operators share that sample an image at a position for each output pixel."""
