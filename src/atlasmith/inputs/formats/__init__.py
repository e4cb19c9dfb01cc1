"""One reader a file format. Each lists the matrices of a file without loading them."""
