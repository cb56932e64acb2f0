"""What the operators share that read the position of each output pixel from an operand."""
