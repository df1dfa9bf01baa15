"""Each method behind one interface: lines and a request in, compressions out."""
