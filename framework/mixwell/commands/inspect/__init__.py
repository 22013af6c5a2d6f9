"""`mixwell.inspect`: the classes, stationary law, spectrum and hitting times of a listed chain."""
