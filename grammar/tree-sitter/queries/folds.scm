[(file) (edit)] @fold
