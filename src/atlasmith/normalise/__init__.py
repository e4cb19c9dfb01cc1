"""SCRAN size factors and the log values that follow from them."""
