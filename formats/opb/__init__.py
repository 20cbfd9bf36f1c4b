"""OPB, restricted or general and with products, and WBO."""
